"""Write notes as a standard MIDI file for a sequencer: a track for each hand, on the grid of the beats."""

from collections.abc import Sequence
from fractions import Fraction
from io import BytesIO

import mido
import numpy as np

from piano_notes.notation import tempo_map, values
from piano_notes.notation.answers import HANDS, LEFT, RIGHT, Role
from piano_notes.notation.metre import TICKS
from piano_notes.notation.paths import changes
from piano_notes.notation.rhythm import Rhythm
from piano_notes.note_arrays import END, KEY, START, VELOCITY
from piano_notes.notes import Pedal

_TITLE = "Piano (tonesense)"
_TRACK_NAMES = {RIGHT: "Right hand", LEFT: "Left hand"}
_KEY_NAMES = ("Cb", "Gb", "Db", "Ab", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B", "F#", "C#")
_RESOLUTIONS = (48, 1920)  # ticks in a quarter
_MOST_TICKS = 9_900_000  # pretty_midi takes a file with ten million for a damaged one
_LONGEST_TICK = 1600  # microseconds, so that rounding and the gap before a strike move a note's end 2 ms at most
_SLOWEST = 2**24 - 1  # microseconds a quarter
_SUSTAIN = 64
_PEDAL_DOWN = 127
_META, _RELEASE, _PEDAL, _STRIKE = range(4)  # the order of events at one tick
_Event = tuple[int, int, mido.Message | mido.MetaMessage]


def encode(rhythm: Rhythm | None, *, releases: np.ndarray, pedal: Sequence[Pedal], quantize: bool) -> bytes:
    """With the timing as played, or with ``quantize`` as written, at one tempo and without the pedal.

    Args:
        rhythm: None if there are no notes.
        releases: When each key came up, in the order in which the notes were read.
        pedal: Its presses.
        quantize: Whether to write the score's timing.
    """
    title: list[_Event] = [(0, _META, mido.MetaMessage("track_name", name=_TITLE))]
    if rhythm is None:
        return _file([title], _RESOLUTIONS[1])
    metre = rhythm.metre
    grid = tempo_map.steady(rhythm) if quantize else tempo_map.as_played(rhythm)
    clock = _Clock(grid, float(metre.quarters), rhythm.notes[:, END].max())
    if quantize:
        starts, ends = (clock.at_places(places) for places in _written(rhythm))
    else:
        starts = clock.at_seconds(rhythm.notes[:, START])
        ends = clock.at_seconds(releases[rhythm.reading.order])
    ends = _before_next_strike(starts, ends, rhythm.notes[:, KEY])

    tracks = [title + clock.tempi() + _signatures(rhythm, grid.origin, clock)]
    for hand in HANDS:
        rows = (rhythm.hands == hand) & (ends > starts)
        if rows.any():
            tracks.append(_hand(hand, starts[rows], ends[rows], rhythm.notes[rows]))
    if not quantize:
        times = clock.at_seconds(np.ravel([(press.start, press.end) for press in pedal])).tolist()
        for number, tick in enumerate(times):
            value = 0 if number % 2 else _PEDAL_DOWN
            tracks[-1].append((tick, _PEDAL, mido.Message("control_change", control=_SUSTAIN, value=value)))
    return _file(tracks, clock.resolution)


class _Clock:
    """The file's ticks. They come from the tempi as those are written, so rounding never adds up."""

    def __init__(self, grid: tempo_map.Grid, quarters_per_beat: float, last_seconds: float) -> None:
        self.origin = grid.origin
        quarters = (grid.places - grid.origin) / TICKS * quarters_per_beat
        microseconds = 1e6 * np.diff(grid.seconds) / np.diff(quarters)
        last_quarter = quarters[-1] + max(0, last_seconds - grid.seconds[-1]) * 1e6 / microseconds[-1]
        # From about four hours on, the timing needs more ticks than pretty_midi reads.
        resolution = max(_MOST_TICKS / last_quarter, np.median(microseconds) / _LONGEST_TICK + _RESOLUTIONS[0])
        self.resolution = int(np.clip(resolution // _RESOLUTIONS[0] * _RESOLUTIONS[0], *_RESOLUTIONS))
        self._per_place = self.resolution * quarters_per_beat / TICKS
        self._ticks = self.at_places(grid.places)
        self._microseconds = microseconds.round().clip(1, min(_SLOWEST, 2 * self.resolution * _LONGEST_TICK))
        self._seconds = np.append(0, np.cumsum(np.diff(self._ticks) * self._microseconds / self.resolution / 1e6))

    def at_places(self, places: np.ndarray) -> np.ndarray:
        return np.rint((places - self.origin) * self._per_place).astype(int).clip(0)

    def at_seconds(self, seconds: np.ndarray) -> np.ndarray:
        beyond = (seconds - self._seconds[-1]).clip(0) * 1e6 / self._microseconds[-1] * self.resolution
        return np.rint(np.interp(seconds, self._seconds, self._ticks) + beyond).astype(int)

    def tempi(self) -> list[_Event]:
        return [
            (int(self._ticks[number]), _META, mido.MetaMessage("set_tempo", tempo=tempo))
            for number, tempo in changes(self._microseconds).items()
        ]


def _written(rhythm: Rhythm) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends as places. Trills and grace notes stay where they were played."""
    starts, ends = (places.astype(float) for places in values.spans(rhythm))
    is_free = np.isin(rhythm.roles, (Role.TRILLED, Role.IN_TRILL, Role.GRACE))
    starts[is_free] = rhythm.place_of(rhythm.notes[is_free, START])
    ends[is_free] = np.minimum(rhythm.place_of(rhythm.notes[is_free, END]), ends[is_free])
    return starts, ends


def _before_next_strike(starts: np.ndarray, ends: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """A tick before it, since two tracks' events at one tick have no order. Of two strikes at one tick, one is left."""
    order = np.lexsort((starts, keys))
    earlier = order[:-1][np.diff(keys[order]) == 0]
    later = order[1:][np.diff(keys[order]) == 0]
    ends = np.maximum(ends, starts + 1)
    latest = np.maximum(starts[later] - 1, np.minimum(starts[later], starts[earlier] + 1))
    ends[earlier] = np.minimum(ends[earlier], latest)
    return ends


def _signatures(rhythm: Rhythm, origin: float, clock: _Clock) -> list[_Event]:
    """The time before the first bar line is a short bar."""
    metre = rhythm.metre

    def time_signature(count: int, unit: int) -> mido.MetaMessage:
        return mido.MetaMessage("time_signature", numerator=count, denominator=unit)

    short = -origin % metre.bar
    wholes = Fraction(short / TICKS * metre.quarters / 4).limit_denominator(tempo_map.FINEST_NOTE)
    events: list[_Event] = []
    if wholes:
        unit = max(wholes.denominator, metre.unit)
        events.append((0, _META, time_signature(int(wholes * unit), unit)))
    events.append((int(clock.at_places(np.array(origin + short))), _META, time_signature(metre.count, metre.unit)))
    for bar, sharps in changes(rhythm.sharps).items():
        tick = int(clock.at_places(np.array(bar * metre.bar))) if bar else 0
        events.append((tick, _META, mido.MetaMessage("key_signature", key=_KEY_NAMES[sharps + _KEY_NAMES.index("C")])))
    return events


def _hand(hand: int, starts: np.ndarray, ends: np.ndarray, notes: np.ndarray) -> list[_Event]:
    """Both hands are on one channel, so that one pedal holds them."""
    events: list[_Event] = [
        (0, _META, mido.MetaMessage("track_name", name=_TRACK_NAMES[hand])),
        (0, _META, mido.Message("program_change")),
    ]
    for start, end, key, velocity in np.column_stack([starts, ends, notes[:, [KEY, VELOCITY]]]).astype(int).tolist():
        events.append((start, _STRIKE, mido.Message("note_on", skip_checks=True, note=key, velocity=velocity)))
        events.append((end, _RELEASE, mido.Message("note_off", skip_checks=True, note=key, velocity=0)))
    return events


def _file(tracks: list[list[_Event]], resolution: int) -> bytes:
    file = mido.MidiFile(type=1, ticks_per_beat=resolution)
    for events in tracks:
        track = file.add_track()
        now = 0
        for tick, _, message in sorted(events, key=lambda event: event[:2]):
            message.time = tick - now
            now = tick
            track.append(message)
    content = BytesIO()
    file.save(file=content)
    return content.getvalue()
