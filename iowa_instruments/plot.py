"""Draw an identification."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from iowa_instruments.segments import Segment
from shared.cli.tables import printable
from shared.pitch import note_name

_PALETTE = [colormaps["tab20"](i) for i in (0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9)]  # without its greys
_LEAST_LABELLED = 0.01  # probability
_MOST_MARKED_NOTES = 500
_MARGIN = 3  # semitones


def draw(probabilities: Mapping[str, float], segments: Sequence[Segment], *, title: str) -> Figure:
    """Each instrument's probability, given likeliest first, beside a timeline if there is more than one note."""
    likeliest = next(iter(probabilities))
    heard = dict.fromkeys([likeliest, *(segment.instrument for segment in segments)])
    colours = dict(zip(heard, cycle(_PALETTE)))
    if len(segments) > 1:
        figure = Figure(figsize=(13, 4.5), dpi=120, layout="constrained")
        timeline, bars = figure.subplots(1, 2, width_ratios=(3, 1))
        _draw_timeline(timeline, segments, colours)
        bars.set_xlim(0, 1.2)
    else:
        figure = Figure(figsize=(7, 4.5), dpi=120, layout="constrained")
        bars = figure.subplots()
        bars.set_xlim(0, 1.08)
    _draw_bars(bars, probabilities, colours[likeliest])
    figure.axes[0].set_title(title, loc="left", parse_math=False)
    return figure


def _draw_bars(axes: Axes, probabilities: Mapping[str, float], colour: Any) -> None:
    shares = list(probabilities.values())
    places = range(len(shares))
    bars = axes.barh(places, shares, color=[colour, *["darkgray"] * (len(shares) - 1)])
    axes.bar_label(bars, [f"{share:.0%}" if share >= _LEAST_LABELLED else "" for share in shares], padding=3)
    axes.set_yticks(places, map(printable, probabilities), parse_math=False)
    axes.set(xticks=(0, 0.5, 1), xlabel="Probability")
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)


def _draw_timeline(axes: Axes, segments: Sequence[Segment], colours: Mapping[str, Any]) -> None:
    lines = []
    for instrument, colour in colours.items():
        own = [segment for segment in segments if segment.instrument == instrument]
        keys = [segment.midi for segment in own]
        starts = [segment.start for segment in own]
        lines.append(axes.hlines(keys, starts, [segment.end for segment in own], color=colour, linewidth=5))
        if len(segments) < _MOST_MARKED_NOTES:
            axes.plot(starts, keys, "|", color="0.15", markersize=7)
    names = map(printable, colours)
    legend = axes.legend(lines, names, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    keys = [segment.midi for segment in segments]
    axes.set(xlim=(0, None), ylim=(min(keys) - _MARGIN, max(keys) + _MARGIN), xlabel="Time (s)", ylabel="Pitch")
    axes.yaxis.set_major_locator(MaxNLocator(nbins=8, integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda key, _: note_name(round(key))))
    axes.grid(axis="y", alpha=0.3)
