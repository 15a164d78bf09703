"""Draw a transcription over its spectrogram."""

from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from piano_notes.transcription import Transcription
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, note_name
from shared.tables import printable

_COLUMNS = 3000
_RANGE = 55  # dB shown below the loudest point


def draw(result: Transcription) -> Figure:
    figure = Figure(figsize=(float(np.clip(7 + result.duration / 3, 9, 24)), 5.5), dpi=120, layout="constrained")
    axes, duration = figure.subplots(), max(result.duration, 0.1)
    if len(result.spectrum):
        starts = np.arange(0, len(result.spectrum), -(-len(result.spectrum) // _COLUMNS))
        image = np.maximum.reduceat(result.spectrum, starts).T
        top, extent = max(int(image.max()), 110), (0, result.duration, LOWEST_KEY - 0.5, HIGHEST_KEY + 0.5)
        axes.imshow(
            image, origin="lower", aspect="auto", cmap="gray_r", vmin=top - _RANGE, vmax=top + 15, extent=extent
        )

    corners = [
        [(n.start, n.midi - 0.4), (n.end, n.midi - 0.4), (n.end, n.midi + 0.4), (n.start, n.midi + 0.4)]
        for n in result.notes
    ]
    edge = "white" if duration < 120 else "face"
    bars = PolyCollection(
        corners, array=[n.velocity for n in result.notes], cmap="plasma", edgecolor=edge, linewidth=0.5
    )
    bars.set_clim(1, 127)
    axes.add_collection(bars)
    figure.colorbar(bars, ax=axes, label="Velocity", pad=0.01, fraction=0.03)

    keys = [note.midi for note in result.notes] or [LOWEST_KEY, HIGHEST_KEY]
    octaves = range(24, HIGHEST_KEY + 1, 12)
    axes.set_yticks(octaves, [note_name(key) for key in octaves])
    limits = max(LOWEST_KEY, min(keys) - 7) - 0.5, min(HIGHEST_KEY, max(keys) + 12) + 0.5
    axes.set(xlim=(0, duration), ylim=limits, xlabel="Time (s)", ylabel="Key")
    axes.set_title(printable(Path(result.file or "").name), loc="left", parse_math=False, pad=18)

    free_from, per_letter = 0.0, duration / figure.get_figwidth() * 0.11
    for chord in result.chords:
        if " " not in chord.name and chord.start >= free_from:  # symbols alone, and only where there is room
            axes.text(chord.start, 1.01, chord.name, transform=axes.get_xaxis_transform(), fontsize=9)
            free_from = chord.start + per_letter * (len(chord.name) + 1)
    return figure
