"""Write notes as a standard MIDI file."""

from collections.abc import Sequence
from io import BytesIO

import mido
import numpy as np

from piano_notes.notation import rhythm
from piano_notes.notes import Note

_TRACK_NAME = "Piano (tonesense)"
_MOST_TICKS = 9_900_000  # pretty_midi takes a file with ten million for a damaged one
_LONGEST_TICK = 3200  # microseconds, so that rounding moves a note 1.6 ms at most


def encode(notes: Sequence[Note], *, tempo: float | None = None, time_signature: str | None = None) -> bytes:
    """One piano track with the timing as played, and a tempo for each beat that puts it on the grid.

    At equal times a release comes before a strike, so repeated notes survive.
    """
    found = rhythm.estimate(notes, tempo=tempo, time_signature=time_signature)
    beats, lead_in = _beat_times(found, max((note.end for note in notes), default=0))
    metre, tempi = found.metre, np.diff(np.rint(beats * 1e6 / found.metre.quarters))
    # Ticks in a quarter note. From about five hours on, the timing needs more than pretty_midi reads.
    resolution = max(_MOST_TICKS / (len(tempi) * metre.quarters), 1.6 * np.median(tempi) / _LONGEST_TICK)
    resolution = int(np.clip(resolution // 24 * 24, 24, 1920))
    beat, tempi = round(resolution * metre.quarters), tempi.clip(1, resolution * _LONGEST_TICK).astype(int)
    # Ticks come from the tempi as they are written, so rounding never adds up.
    beats = np.append(0, np.cumsum(tempi * (metre.quarters / 1e6)))
    beats = np.append(beats, beats[-1] + 1e6 * (beats[-1] - beats[-2]))
    grid = np.append(np.arange(len(beats) - 1), len(beats) - 2 + 1e6) * beat
    starts, ends = np.rint(np.interp(np.reshape([(n.start, n.end) for n in notes], (-1, 2)), beats, grid)).astype(int).T

    def signature(beats: int) -> mido.MetaMessage:
        return mido.MetaMessage("time_signature", numerator=metre.count // metre.beats * beats, denominator=metre.unit)

    events = [(0, 0, mido.MetaMessage("track_name", name=_TRACK_NAME)), (0, 1, mido.Message("program_change"))]
    events += [(0, 0, signature(lead_in))] * bool(lead_in) + [(lead_in * beat, 0, signature(metre.beats))]
    changes = np.flatnonzero(np.diff(tempi, prepend=0)).tolist()
    events += [(i * beat, 0, mido.MetaMessage("set_tempo", tempo=int(tempi[i]))) for i in changes]
    for note, start, end in zip(notes, starts.tolist(), np.maximum(ends, starts + 1).tolist(), strict=True):
        events.append((start, 3, mido.Message("note_on", skip_checks=True, note=note.midi, velocity=note.velocity)))
        events.append((end, 2, mido.Message("note_off", skip_checks=True, note=note.midi, velocity=0)))
    track, now = mido.MidiTrack(), 0
    for tick, _, message in sorted(events, key=lambda event: event[:2]):
        message.time, now = tick - now, tick
        track.append(message)
    mido.MidiFile(type=0, ticks_per_beat=resolution, tracks=[track]).save(file=(content := BytesIO()))
    return content.getvalue()


def _beat_times(found: rhythm.Rhythm, end: float) -> tuple[np.ndarray, int]:
    """Beats from time 0 to past ``end``, and how many of them come before the first whole bar."""
    first, last = np.ceil(found.place_of(np.array([0, end])) / rhythm.TICKS).astype(int)
    numbers = np.arange(first, last + 2)
    times = found.time_of(numbers * rhythm.TICKS)
    # What is left before the first beat becomes a short beat of its own, unless it is too short to notice.
    if times[0] > 0.02:
        numbers, times = np.append(first - 1, numbers), np.append(0, times)
    times[0] = 0
    return times, int(-numbers[0] % found.metre.beats)
