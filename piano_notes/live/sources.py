"""Where live sound comes from: standard input, or a microphone."""

import sys
import time
from collections.abc import Generator, Iterator
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from shared.errors import InputError

Blocks = Generator[np.ndarray]
PIPED_RATE = 44_100
_SAMPLE = np.dtype("<i2")
_MOST_PIPED_SECONDS = 10  # in one block
_FILE_STARTS = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b"ID3", b"\x1aE\xdf\xa3")
_MP4_MARK = b"ftyp"  # after the four bytes of its size
_BLOCK_SECONDS = 0.01
_PATIENCE = 5  # seconds without a block, after which a microphone counts as gone
_NO_MICROPHONE = (
    "no microphone was found. Plug one in and let this terminal use it, or pipe raw 16-bit mono audio to: listen -"
)


class _Arrival(NamedTuple):
    samples: np.ndarray  # (samples, channels)
    recorded_at: float  # seconds, on the sound card's clock
    follows_a_loss: bool


def standard_input(rate: int) -> Blocks:
    """Raw 16-bit mono samples: whatever has arrived, so that a pipe that runs ahead is read in large blocks."""
    if sys.stdin.isatty():
        raise InputError("listen - reads raw 16-bit mono audio from a pipe or a file, and this is a terminal")
    data = sys.stdin.buffer.read(2 * len(_MP4_MARK))
    if data.startswith(_FILE_STARTS) or data[len(_MP4_MARK) :] == _MP4_MARK:
        raise InputError("standard input is an audio file, not raw 16-bit mono samples. Use recognize for files")
    read = partial(sys.stdin.buffer.read1, _MOST_PIPED_SECONDS * rate * _SAMPLE.itemsize)  # type: ignore[union-attr]
    for more in iter(read, b""):
        data += more
        samples = np.frombuffer(data, _SAMPLE, count=len(data) // _SAMPLE.itemsize)
        data = data[samples.nbytes :]
        yield samples


def microphones() -> str:
    """A line for each, with its number."""
    devices = _sounddevice().query_devices()
    lines = [f"{device['index']:3}  {device['name']}" for device in devices if device["max_input_channels"]]
    if not lines:
        raise InputError(_NO_MICROPHONE)
    return "\n".join(lines)


def own_rate(name: str | None) -> int:
    """A microphone's, in Hz. ``name`` is its number or part of its name, or None for the system's choice."""
    return int(_device(name)["default_samplerate"])


def microphone(name: str | None, rate: int) -> Blocks:
    """Blocks (samples, channels). Two channels where there are two, since an interface may have it on either."""
    sounddevice = _sounddevice()
    device = _device(name)
    arrivals = SimpleQueue[_Arrival]()

    def receive(block: np.ndarray, _frames: int, clock: Any, status: Any) -> None:
        recorded_at = clock.inputBufferAdcTime or time.monotonic()  # some drivers give no time
        arrivals.put(_Arrival(block.copy(), recorded_at, status.input_overflow))

    channels = min(2, device["max_input_channels"])
    size = int(_BLOCK_SECONDS * rate)
    try:
        with sounddevice.InputStream(rate, size, device["index"], channels, latency="low", callback=receive):
            blocks = _with_gaps_filled(iter(partial(arrivals.get, timeout=_PATIENCE), None), rate)
            while True:
                first = next(blocks)
                yield np.concatenate([first, *islice(blocks, arrivals.qsize())])
    except Empty:
        raise InputError(f"{device['name']}: has stopped giving sound") from None
    except sounddevice.PortAudioError as error:
        raise InputError(f"{device['name']}: {error}. Try another --device or --rate") from error


def _with_gaps_filled(arrivals: Iterator[_Arrival], rate: int) -> Iterator[np.ndarray]:
    """Silence stands in for the sound that a busy computer dropped, so that later notes keep their times."""
    samples = 0
    expected_at = None
    for block, recorded_at, follows_a_loss in arrivals:
        if follows_a_loss and expected_at is not None:
            lost = max(0, round((recorded_at - expected_at) * rate))
            print(f"Lost {1000 * lost / rate:.0f} ms of microphone input at {samples / rate:.1f} s", file=sys.stderr)
            block = np.pad(block, ((lost, 0), (0, 0)))
            recorded_at -= lost / rate
        samples += len(block)
        expected_at = recorded_at + len(block) / rate
        yield block


def _sounddevice() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise InputError(
            "the microphone needs PortAudio. On Debian or Ubuntu, run: apt install libportaudio2"
        ) from error
    return sounddevice


def _device(name: str | None) -> dict[str, Any]:
    sounddevice = _sounddevice()
    known = microphones()
    try:
        return dict(sounddevice.query_devices(int(name) if name and name.isdecimal() else name, "input"))
    except (ValueError, sounddevice.PortAudioError) as error:
        choices = ", ".join(map(_on_one_line, known.splitlines()))
        raise InputError(
            f"cannot choose a microphone ({_on_one_line(str(error))}). --device takes: {choices}"
        ) from error


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
