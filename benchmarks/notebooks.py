"""Run notebooks, and save their outputs in place."""

from argparse import ArgumentParser
from pathlib import Path

import nbclient
import nbformat


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="NOTEBOOK")
    for path in parser.parse_args().paths:
        notebook = nbformat.read(path, as_version=4)
        nbclient.execute(notebook, cwd=path.parent, record_timing=False, coalesce_streams=True)
        nbformat.write(notebook, path)
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB", flush=True)


if __name__ == "__main__":
    main()
