"""Draw notes over their spectrogram, as a piano roll."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from piano_notes.chords import Chord
from piano_notes.notes import MAX_VELOCITY, Note, Pedal
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, OCTAVE, note_name

_INCHES = (9, 24)  # the least and the greatest width
_BASE_INCHES = 7
_SECONDS_PER_INCH = 3
_INCHES_PER_LETTER = 0.11
_SHORTEST_AXIS = 0.1  # seconds
_OUTLINED_UP_TO = 120  # seconds, beyond which a note is thinner than its outline
_HALF_BAR = 0.4  # semitones
_KEYS_BELOW = 7  # the lowest note
_KEYS_ABOVE = 12
_COLUMNS = 3000
_PEDAL_STRIP = (0.005, 0.02)  # its bottom and its height, as shares of the picture
# In the spectrum's own decibels.
_FAINTEST_PEAK = 110
_SHOWN_BELOW_PEAK = 55
_BLACK_ABOVE_PEAK = 15


def draw(
    notes: Sequence[Note],
    chords: Sequence[Chord],
    spectrum: np.ndarray,
    *,
    pedal: Sequence[Pedal],
    seconds: float,
    title: str,
) -> Figure:
    """``spectrum`` is (frames, 88) in decibels, over all ``seconds`` of the recording. It may have no frames."""
    inches = float(np.clip(_BASE_INCHES + seconds / _SECONDS_PER_INCH, *_INCHES))
    figure = Figure(figsize=(inches, 5.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    if len(spectrum):
        _draw_spectrum(axes, spectrum, seconds)
    seconds = max(seconds, _SHORTEST_AXIS)

    bars = PolyCollection(
        [_corners(note) for note in notes],
        array=[note.velocity for note in notes],
        cmap="plasma",
        edgecolor="white" if seconds < _OUTLINED_UP_TO else "face",
        linewidth=0.5,
    )
    bars.set_clim(1, MAX_VELOCITY)
    axes.add_collection(bars)
    figure.colorbar(bars, ax=axes, label="Velocity", pad=0.01, fraction=0.03)

    keys = [note.midi for note in notes] or [LOWEST_KEY, HIGHEST_KEY]
    bottom = max(LOWEST_KEY, min(keys) - _KEYS_BELOW) - 0.5
    top = min(HIGHEST_KEY, max(keys) + _KEYS_ABOVE) + 0.5
    if pedal:
        spans = [(press.start, press.end - press.start) for press in pedal]
        axes.broken_barh(spans, _PEDAL_STRIP, transform=axes.get_xaxis_transform(), color="teal", label="Pedal")
        axes.legend(loc="upper right")
    mark_octaves(axes)
    axes.set(xlim=(0, seconds), ylim=(bottom, top), xlabel="Time (s)", ylabel="Key")
    axes.set_title(title, loc="left", parse_math=False, pad=18)
    _name_chords(axes, chords, seconds_per_letter=seconds / inches * _INCHES_PER_LETTER)
    return figure


def mark_octaves(axes: Axes) -> None:
    """Name every C on the vertical axis."""
    keys = [key for key in range(LOWEST_KEY, HIGHEST_KEY + 1) if key % OCTAVE == 0]
    axes.set_yticks(keys, [note_name(key) for key in keys])


def _draw_spectrum(axes: Axes, spectrum: np.ndarray, seconds: float) -> None:
    column_starts = np.arange(0, len(spectrum), math.ceil(len(spectrum) / _COLUMNS))
    image = np.maximum.reduceat(spectrum, column_starts).T
    peak = max(int(image.max()), _FAINTEST_PEAK)
    axes.imshow(
        image,
        origin="lower",
        aspect="auto",
        cmap="gray_r",
        vmin=peak - _SHOWN_BELOW_PEAK,
        vmax=peak + _BLACK_ABOVE_PEAK,
        extent=(0, seconds, LOWEST_KEY - 0.5, HIGHEST_KEY + 0.5),
    )


def _corners(note: Note) -> list[tuple[float, float]]:
    bottom = note.midi - _HALF_BAR
    top = note.midi + _HALF_BAR
    return [(note.start, bottom), (note.end, bottom), (note.end, top), (note.start, top)]


def _name_chords(axes: Axes, chords: Sequence[Chord], *, seconds_per_letter: float) -> None:
    """Symbols alone, and only where there is room."""
    free_from = 0.0
    for chord in chords:
        if " " not in chord.name and chord.start >= free_from:
            axes.text(chord.start, y=1.01, s=chord.name, transform=axes.get_xaxis_transform(), fontsize=9)
            free_from = chord.start + seconds_per_letter * (len(chord.name) + 1)
