"""``listen``: a microphone or standard input, to the terminal."""

import json
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from piano_notes.display import Display
from piano_notes.live import Event, Listener
from piano_notes.take import Take
from shared import commands
from shared.errors import InputError

_BLOCK_SECONDS = 0.01
_Arrival = tuple[np.ndarray, float, bool]  # a block, when it was recorded, and whether input was lost before it


def listen(
    *,
    piped: bool,
    rate: int | None,
    device: str | None,
    model: Path | None,
    as_json: bool,
    path: Path | None,
    force: bool,
) -> None:
    """Until the input ends, or Ctrl-C. With a ``path``, the take is kept there however it stops."""
    with _stop_requests() as stop, Take(path, force=force) if path else nullcontext() as take:
        rate = rate or (44_100 if piped else int(_device(device)["default_samplerate"]))
        listener = Listener(rate, model=model)
        with Display(silent=as_json) as display:

            def show(events: list[Event]) -> None:
                if take:  # first, since the terminal may be gone
                    take.events += events
                display.update(events)
                if as_json and events and not commands.show("\n".join(json.dumps(e.to_dict()) for e in events)):
                    stop.set()

            try:
                for block in _standard_input(rate) if piped else _microphone(device, rate):
                    with stop.deferred():
                        show(listener.push(block))
                    if stop.is_set():
                        break
            except KeyboardInterrupt:
                pass
            finally:
                stop.busy = True  # nothing interrupts the saving
                show(listener.finish())


def devices() -> str:
    inputs = [f"{d['index']:3}  {d['name']}" for d in _sounddevice().query_devices() if d["max_input_channels"]]
    if not inputs:
        raise InputError(_NO_MICROPHONE)
    return "\n".join(inputs)


class _Stop(threading.Event):
    """A signal interrupts the wait for sound at once, but never the work on a block."""

    busy = False

    def request(self, *_: Any) -> None:
        self.set()
        if not self.busy:
            raise KeyboardInterrupt

    @contextmanager
    def deferred(self) -> Iterator[None]:
        self.busy = True
        try:
            yield
        finally:
            self.busy = self.is_set()


@contextmanager
def _stop_requests() -> Iterator[_Stop]:
    stop = _Stop()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    earlier = [signal.signal(number, stop.request) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, earlier, strict=True):
            signal.signal(number, handler)


def _standard_input(rate: int) -> Iterator[np.ndarray]:
    """Whatever has arrived, so that a pipe that runs ahead is read in large blocks."""
    if sys.stdin.isatty():
        raise InputError("listen - reads raw 16-bit mono audio from a pipe or a file, and this is a terminal")
    data = sys.stdin.buffer.read(8)
    if data.startswith((b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b"ID3", b"\x1aE\xdf\xa3")) or data[4:] == b"ftyp":
        raise InputError("standard input is an audio file, not raw 16-bit mono samples. Use recognize for files")
    while more := sys.stdin.buffer.read1(20 * rate):  # type: ignore[union-attr]
        data += more
        yield np.frombuffer(data, "<i2", len(data) // 2)
        data = data[len(data) - len(data) % 2 :]


_NO_MICROPHONE = (
    "no microphone was found. Plug one in and let this terminal use it, or pipe raw 16-bit mono audio to: listen -"
)


def _sounddevice() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise InputError(
            "the microphone needs PortAudio. On Debian or Ubuntu, run: apt install libportaudio2"
        ) from error
    return sounddevice


def _device(name: str | None) -> dict[str, Any]:
    sounddevice, known = _sounddevice(), devices()
    try:
        return dict(sounddevice.query_devices(int(name) if name and name.isdecimal() else name, "input"))
    except (ValueError, sounddevice.PortAudioError) as error:
        choices = ", ".join(" ".join(line.split()) for line in known.splitlines())
        raise InputError(
            f"cannot choose a microphone ({' '.join(str(error).split())}). --device takes: {choices}"
        ) from error


def _microphone(name: str | None, rate: int) -> Iterator[np.ndarray]:
    """Two channels where there are two, since an interface may have its microphone on either."""
    sounddevice, device = _sounddevice(), _device(name)
    arrivals = SimpleQueue[_Arrival]()

    def receive(block: np.ndarray, _frames: int, clock: Any, status: Any) -> None:
        recorded = clock.inputBufferAdcTime or time.monotonic()  # some drivers give no time
        arrivals.put((block.copy(), recorded, status.input_overflow))

    channels, size = min(2, device["max_input_channels"]), int(_BLOCK_SECONDS * rate)
    try:
        with sounddevice.InputStream(rate, size, device["index"], channels, latency="low", callback=receive):
            blocks = _with_gaps_filled(iter(partial(arrivals.get, timeout=5), None), rate)
            while True:
                yield np.concatenate([next(blocks), *islice(blocks, arrivals.qsize())])
    except Empty:
        raise InputError(f"{device['name']}: has stopped giving sound") from None
    except sounddevice.PortAudioError as error:
        raise InputError(f"{device['name']}: {error}. Try another --device or --rate") from error


def _with_gaps_filled(arrivals: Iterator[_Arrival], rate: int) -> Iterator[np.ndarray]:
    """Silence stands in for the sound that a busy computer dropped, so that later notes keep their times."""
    samples = 0
    expected = None  # when the next block should have been recorded
    for block, recorded, overflowed in arrivals:
        if overflowed and expected is not None:
            lost = max(0, round((recorded - expected) * rate))
            print(f"Lost {1000 * lost / rate:.0f} ms of microphone input at {samples / rate:.1f} s", file=sys.stderr)
            block = np.pad(block, ((lost, 0), (0, 0)))
            recorded -= lost / rate
        samples += len(block)
        expected = recorded + len(block) / rate
        yield block
