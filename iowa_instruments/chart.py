"""Draw an identification."""

from pathlib import Path

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from iowa_instruments.identification import Identification
from shared.pitch import note_name
from shared.tables import printable

_PALETTE = [colormaps["tab20"](i) for i in (0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9)]


def draw(result: Identification) -> Figure:
    """Each instrument's probability, beside a timeline if there is more than one note."""
    heard = dict.fromkeys([result.instrument, *(segment.instrument for segment in result.segments)])
    colours = {name: _PALETTE[i % len(_PALETTE)] for i, name in enumerate(heard)}
    phrase = len(result.segments) > 1
    figure = Figure(figsize=(13 if phrase else 7, 4.5), dpi=120, layout="constrained")
    first, *others = figure.subplots(1, 1 + phrase, width_ratios=[3, 1][: 1 + phrase], squeeze=False)[0]
    first.set_title(f"{printable(Path(result.file or '').name)}\n{result.verdict}", loc="left", parse_math=False)
    if phrase:
        _timeline(first, result, colours)
    axes, shares = others[0] if phrase else first, list(result.probabilities.values())
    bars = axes.barh(range(len(shares)), shares, color=[colours[result.instrument], *["darkgray"] * (len(shares) - 1)])
    axes.bar_label(bars, [f"{share:.0%}" if share >= 0.01 else "" for share in shares], padding=3)
    axes.set_yticks(range(len(shares)), map(printable, result.probabilities), parse_math=False)
    axes.set(xlim=(0, 1.2 if phrase else 1.08), xticks=(0, 0.5, 1), xlabel="Probability")
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _timeline(axes: Axes, result: Identification, colours: dict) -> None:
    lines = []
    for name, colour in colours.items():
        keys, starts, ends = zip(
            *((s.midi, s.start, s.end) for s in result.segments if s.instrument == name), strict=True
        )
        lines.append(axes.hlines(keys, starts, ends, color=colour, linewidth=5))
        axes.plot(starts, keys, "|", color="0.15", markersize=7 if len(result.segments) < 500 else 0)
    legend = axes.legend(
        lines, map(printable, colours), loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    heard = [segment.midi for segment in result.segments]
    axes.set(xlim=(0, None), ylim=(min(heard) - 3, max(heard) + 3), xlabel="Time (s)", ylabel="Pitch")
    axes.yaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda key, _: note_name(round(key))))
    axes.grid(axis="y", alpha=0.3)
