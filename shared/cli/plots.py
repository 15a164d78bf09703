"""Save the picture that ``--plot`` asks for."""

import io
import warnings
from argparse import Namespace
from typing import TYPE_CHECKING

from shared import files
from shared.cli import outputs
from shared.cli.receipts import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save(figure: Figure, output: Output) -> None:
    """In the format that the output's ending names."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # such a letter in a file's name is drawn as a box
        figure.savefig(content, format=output.path.suffix[1:].lower())
    output.write(content.getvalue())


def confusion_output(arguments: Namespace, command: str) -> Output | None:
    """Where ``evaluate --plot`` draws its confusion matrix, once that is known to be free."""
    if arguments.plot is None:
        return None
    (path,) = outputs.per_input(["confusion"], arguments.plot, outputs.PLOT)
    source = files.real(arguments.folder or arguments.run or "")
    output = Output(path, command, source, arguments.force)
    output.check()
    return output
