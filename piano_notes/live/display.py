"""The keys that sound, drawn in a terminal."""

from collections import deque
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from piano_notes.chords import chord_name
from piano_notes.live.listener import Event, PedalEvent
from shared.cli import program
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, OCTAVE, note_name

_WHITE_KEYS = [key for key in range(LOWEST_KEY, HIGHEST_KEY + 1) if key % OCTAVE not in (1, 3, 6, 8, 10)]
_WHITE = "grey93"
_BLACK = "grey11"
_WHITE_DOWN = "dark_orange"
_BLACK_DOWN = "red3"
_LATEST_SHOWN = 14  # notes


class Display:
    """A keyboard, the chord and the latest notes. Where the output is not a terminal, a line for each strike."""

    def __init__(self, *, silent: bool) -> None:
        self.console = Console()
        self.silent = silent
        self.down: set[int] = set()
        self.pedal = False
        self.latest: deque[str] = deque(maxlen=_LATEST_SHOWN)
        self.live = Live(self.picture(), console=self.console, auto_refresh=False)
        self.drawing = self.console.is_terminal and not silent

    def __enter__(self) -> Self:
        if self.drawing:
            self.live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self.live.stop()

    def update(self, events: list[Event], moves: Sequence[PedalEvent] = ()) -> None:
        for move in moves:
            self.pedal = move.down
        for event in events:
            if event.event == "off":
                self.down.discard(event.midi)
                continue
            self.down.add(event.midi)
            self.latest.append(event.name)
            if not self.drawing and not self.silent:
                program.show(f"{event.time:7.2f}  {self.sounding()}")
        if self.drawing and (events or moves):
            self.live.update(self.picture(), refresh=True)

    def sounding(self) -> str:
        names = " ".join(map(note_name, sorted(self.down)))
        chord = chord_name(self.down)
        named = names if chord == names else f"{names}  ({chord})"
        return f"{named}  pedal" if self.pedal and named else named

    def picture(self) -> Text:
        """Two columns a white key where they fit, and else one."""
        width = 2 if self.console.width >= 2 * len(_WHITE_KEYS) else 1
        top = Text()
        bottom = Text()
        labels = ""
        for key in _WHITE_KEYS:
            white = _WHITE_DOWN if key in self.down else _WHITE
            black = _BLACK_DOWN if key + 1 in self.down else _BLACK
            edge = (" " * (width - 1) + "▕", f"grey50 on {white}")
            if key + 1 in _WHITE_KEYS or key == HIGHEST_KEY:
                top.append(*edge)
            else:
                top.append(" █" if width == 2 else "▐", f"{black} on {white}")
            bottom.append(*edge)
            if key % OCTAVE == 0:
                labels = labels.ljust(len(bottom) - width) + note_name(key)
        lines = [top, top, bottom, Text(labels, "dim"), Text(self.sounding() or "Listening. Ctrl-C stops.", "bold")]
        return Text("\n", no_wrap=True, overflow="crop").join([*lines, Text(" ".join(self.latest), "dim")])
