"""The base install runs without the extras, and the packages lean on each other in one direction."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXTRAS = {"tensorflow", "keras", "onnx", "librosa", "sklearn", "scipy", "pretty_midi", "pooch", "seaborn", "music21"}
EXTRAS |= {"partitura", "verovio", "typst"}
TRAINING_FOLDERS = re.compile(r"\w+\.(training|data|thesis|keyboard|timbre|rhythm)\b")
SIBLINGS = {"piano_notes", "iowa_instruments"}
SCRIPT = """
import sys
from {package}.cli import main
status = main(sys.argv[1:])
print(*sys.modules)
sys.exit(status)
"""


@pytest.mark.parametrize(
    "command",
    [
        "piano_notes recognize examples/piano.flac",
        "piano_notes recognize examples/piano.flac --json --midi {out} --plot {out} --csv {out}/a.csv",
        "piano_notes recognize examples/piano.mid --musicxml {out}",
        "piano_notes compare examples/piano.flac examples/piano.mid",
        "piano_notes listen - --midi {out}/take.mid",
        "iowa_instruments identify examples/oboe.flac",
        "iowa_instruments identify examples/oboe.flac --midi {out} --plot {out} --notes-csv {out}/a.csv",
    ],
)
def test_a_base_command_loads_no_extra(command, tmp_path):
    package, *words = (word.format(out=tmp_path) for word in command.split())
    script = [sys.executable, "-c", SCRIPT.format(package=package), *words]
    done = subprocess.run(script, input=bytes(40_000), capture_output=True, check=True, cwd=ROOT)
    modules = set(done.stdout.decode().splitlines()[-1].split())
    ours = {name for name in modules if name.partition(".")[0] in {"shared", *SIBLINGS}}
    assert "onnxruntime" in modules
    assert not modules & (EXTRAS | SIBLINGS - {package})
    assert not list(filter(TRAINING_FOLDERS.match, ours))
    assert ("matplotlib" in modules) == ("--plot" in words)
    assert done.stderr in (b"", b"No notes were heard, so no take was saved\n")


@pytest.mark.parametrize("package", ["shared", *sorted(SIBLINGS)])
def test_no_package_knows_of_a_sibling(package):
    for path in (ROOT / package).rglob("*.py"):
        code = ast.unparse(ast.parse(path.read_text(encoding="utf-8")))
        assert not [name for name in SIBLINGS - {package} if name in code], path
