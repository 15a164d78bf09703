"""Draw an identification."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from iowa_instruments.identification import Identification
from shared.tables import printable


def draw(result: Identification) -> Figure:
    figure = Figure(figsize=(7, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    colours = ["tab:blue" if name == result.instrument else "darkgray" for name in result.probabilities]
    bars = axes.barh(list(result.probabilities), list(result.probabilities.values()), color=colours)
    axes.bar_label(
        bars, [f"{share:.0%}" if share >= 0.01 else "" for share in result.probabilities.values()], padding=3
    )
    axes.set(xlim=(0, 1.08), xlabel="Probability")
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(f"{printable(Path(result.file or '').name)}\n{result.verdict}", loc="left", parse_math=False)
    return figure
