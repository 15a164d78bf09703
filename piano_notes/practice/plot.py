"""Draw a take's tempo by bar, over its mistakes."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from piano_notes.practice.marking import COLOURS
from piano_notes.practice.result import Comparison
from shared.cli import tables

_HATCHES = {"wrong": "", "missed": "///", "extra": "..."}  # for grey print
_HEADROOM = 1.15


def draw(comparison: Comparison) -> Figure:
    figure = Figure(figsize=(10, 5), dpi=120, layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    first, last = comparison.bars
    bars = sorted({tempo.bar for tempo in comparison.tempo} | {mistake.bar for mistake in comparison.mistakes})

    numbers, tempi = np.reshape([(tempo.bar, tempo.tempo) for tempo in comparison.tempo], (-1, 2)).T
    gaps = np.flatnonzero(np.diff(numbers) > 1) + 1  # the line stops at bars that were not played
    above.plot(*(np.insert(values.astype(float), gaps, np.nan) for values in (numbers, tempi)), "k.-", label="Tempo")
    hesitant = sorted({hesitation.bar for hesitation in comparison.hesitations})
    if hesitant:
        above.vlines(hesitant, 0, 1, "grey", ":", transform=above.get_xaxis_transform(), label="Hesitation")
    above.set(ylabel="Beats a minute", ylim=(0, _HEADROOM * tempi.max(initial=1)))
    above.set_title(tables.printable(Path(comparison.file or "").name), loc="left", parse_math=False)

    heights = np.zeros(len(bars))
    for kind, colour in COLOURS.items():
        counts = Counter(mistake.bar for mistake in comparison.mistakes if mistake.kind == kind)
        own = [counts[bar] for bar in bars]
        if counts:
            below.bar(bars, own, bottom=heights, color=colour, hatch=_HATCHES[kind], label=kind.capitalize())
        heights += own
    below.set(xlabel="Bar", ylabel="Mistakes", xlim=(first - 1, last + 1), ylim=(0, heights.max(initial=0) + 1))
    for axis in (below.xaxis, below.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    figure.legend(loc="outside upper right", ncols=5, frameon=False)
    return figure
