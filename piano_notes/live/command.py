"""The ``listen`` command: a microphone or standard input, to the terminal."""

import json
import signal
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

from piano_notes.live import sources
from piano_notes.live.display import Display
from piano_notes.live.listener import Event, Listener
from piano_notes.live.take import Take
from piano_notes.options import add_a4
from shared.cli import options, outputs, program


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", choices=["-"], help="raw 16-bit mono on standard input, for the microphone")
    rate = f"default: the microphone's own, or {sources.PIPED_RATE} on standard input"
    parser.add_argument("--rate", metavar="HZ", type=options.at_least(1), help=rate)
    parser.add_argument("--device", metavar="NAME", help="a microphone's number, or part of its name")
    parser.add_argument("--list-devices", action="store_true", help="show the microphones and exit")
    parser.add_argument("--json", action="store_true", help="print a line of JSON per event, in place of the keyboard")
    parser.add_argument("--pedal", action="store_true", help="with --json, also a line for each move of the pedal")
    parser.add_argument("--midi", metavar="FILE", help="keep the take in a new .mid file, however it ends")
    add_a4(parser)
    options.add_force(parser)
    options.add_model(parser)
    parser.set_defaults(handler=_listen)


def _listen(arguments: Namespace) -> None:
    """Until the input ends, or Ctrl-C. With ``--midi``, the take is kept however it stops."""
    if arguments.list_devices:
        program.show(sources.microphones())
        return
    path = outputs.single(arguments.midi, outputs.MIDI)
    with _stop_requests() as stop, Take(path, force=arguments.force) if path else nullcontext() as take:
        if arguments.input:
            rate = arguments.rate or sources.PIPED_RATE
            blocks = sources.standard_input(rate)
        else:
            rate = arguments.rate or sources.own_rate(arguments.device)
            blocks = sources.microphone(arguments.device, rate)
        listener = Listener(rate, model=arguments.model, a4=arguments.a4)
        display = Display(silent=arguments.json)

        def show(events: list[Event]) -> None:
            moves = listener.pedal_events()
            if take:  # first, since the terminal may be gone
                take.events += events
                take.moves += moves
            display.update(events, moves)
            lines = [json.dumps(event.to_dict()) for event in (*events, *(moves if arguments.pedal else ()))]
            if arguments.json and lines:
                is_read = program.show("\n".join(lines))
                if not is_read:
                    stop.set()

        with display, closing(blocks):
            try:
                for block in blocks:
                    with stop.deferred():
                        show(listener.push(block))
                    if stop.is_set():
                        break
            except KeyboardInterrupt:
                pass
            finally:
                stop.busy = True  # nothing interrupts the saving
                show(listener.finish())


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
