"""``listen``: a microphone or standard input, to the terminal."""

import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from piano_notes import midi
from piano_notes.display import Display
from piano_notes.live import Event, Listener, as_notes
from shared import commands, tables
from shared.errors import InputError

_BLOCK_SECONDS = 0.01


def listen(
    *, piped: bool, rate: int | None, device: str | None, model: Path | None, as_json: bool, take: Path | None
) -> None:
    """Until the input ends, or Ctrl-C. The take is saved however it stops."""
    if take:  # a take cannot be played again, so its place is checked first
        if take.exists():
            raise InputError(f"{take}: exists, and may hold an earlier take. Choose another name")
        midi.write([], take)
        take.unlink()
    rate = rate or (44_100 if piped else int(_device(device)["default_samplerate"]))
    listener, kept = Listener(rate, model=model), list[Event]()

    with Display(silent=as_json) as display, _stop_requests() as stop:

        def show(events: list[Event]) -> None:
            kept.extend(events if take else ())
            display.update(events)
            if as_json and events and not commands.show("\n".join(json.dumps(event.to_dict()) for event in events)):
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
            with stop.deferred():
                last = listener.finish()
                if take and (kept or last or not sys.exception()):  # first, since the terminal may be gone
                    midi.write(as_notes(kept + last), take, live=True)
                show(last)
    if take:
        print(f"Saved {tables.count(len(kept) // 2, 'note')} in {take}", file=sys.stderr)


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
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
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

    sounddevice, device, blocks = _sounddevice(), _device(name), SimpleQueue[np.ndarray]()
    channels, size = min(2, device["max_input_channels"]), int(_BLOCK_SECONDS * rate)
    try:
        with sounddevice.InputStream(
            rate, size, device["index"], channels, latency="low", callback=lambda block, *_: blocks.put(block.copy())
        ):
            while True:
                yield np.concatenate([blocks.get(timeout=5), *(blocks.get() for _ in range(blocks.qsize()))])
    except Empty:
        raise InputError(f"{device['name']}: has stopped giving sound") from None
    except sounddevice.PortAudioError as error:
        raise InputError(f"{device['name']}: {error}. Try another --device or --rate") from error
