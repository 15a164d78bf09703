"""The loop that ``recognize`` and ``identify`` share: recordings in, printed results and files out."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from shared import batch, commands, outputs, tables
from shared.errors import InputError

JOURNAL = ".tonesense-progress"
_JOURNAL_FROM = 10  # recordings
Writer = Callable[[Any, Path], None]


@dataclass(frozen=True)
class Job:
    """What to do with each recording. The functions go to other processes, so they cannot be local ones."""

    analyse: Callable[..., Any]
    writers: Mapping[str, tuple[tuple[str, ...], Writer]]  # by option: the file endings, and how to write a result
    header: Sequence[str]  # of the CSV, after the file's name
    rows: Callable[[Any], Sequence[Sequence[Any]]]
    settings: Any  # whatever else decides the outputs


def add_options(parser: ArgumentParser, *, csv: str, plot: str) -> None:
    parser.add_argument(
        "audio", nargs="+", metavar="AUDIO", help="a recording in any common format, or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON per file, in place of the table")
    parser.add_argument("--csv", metavar="PATH", help=f"write {csv}, for all files together")
    parser.add_argument("--plot", metavar="PATH", help=f"draw {plot}: a .png, .svg or .pdf file, or a folder")
    commands.add_model_option(parser)
    parser.add_argument(
        "--jobs", metavar="N", type=_jobs, default=1, help="files at a time; -1 is one a core (default: 1)"
    )


def write_plot(result: Any, path: Path) -> None:
    commands.save_plot(result.plot(), path)


def run(arguments: Namespace, job: Job) -> int:
    """A recording that fails is named, the rest go on, and the status is 1."""
    names, table = batch.recordings(arguments.audio), outputs.single(arguments.csv, outputs.CSV)
    targets = {o: outputs.per_input(names, getattr(arguments, o), endings) for o, (endings, _) in job.writers.items()}
    tasks = [(name, {o: path for o in targets if (path := targets[o][i])}) for i, name in enumerate(names)]
    outputs.check(names, [table, *(path for paths in targets.values() for path in paths)])
    outputs.keep_foreign_table(table, f"file,{job.header[0]},")

    beside = next(iter(tasks[0][1].values()), table)
    path = beside.with_name(JOURNAL) if beside and len(names) >= _JOURNAL_FROM else None
    journal = batch.Journal(path, [job.settings, arguments.json, bool(table)])
    earlier = [journal.find([name, *paths.values()]) for name, paths in tasks]
    waiting = [task for task, record in zip(tasks, earlier, strict=True) if not record]
    if len(waiting) < len(tasks):
        print(f"Resuming: {len(tasks) - len(waiting)} of {len(tasks)} recordings are done", file=sys.stderr)
    jobs = 1 if len(waiting) < 2 else min(arguments.jobs, len(waiting))
    fresh = batch.spread(partial(_do, job, arguments.json, bool(table), jobs == 1), waiting, jobs=jobs)

    failed, shown, rows = 0, 0, []
    bar = tqdm(tasks, unit="file", delay=1, leave=False, disable=len(tasks) < 2 or None)
    for (name, paths), known in zip(bar, earlier, strict=True):
        record = known or next(fresh)
        errors = [record] if isinstance(record, InputError) else record.pop("errors", [])
        for error in errors:
            commands.report(error)
        failed += bool(errors)
        if not isinstance(record, InputError):
            if not known and not errors:
                journal.add([name, *paths.values()], record)
            commands.show("\n" * (shown and not arguments.json) + record["text"])
            rows += [(tables.path_cell(name), *row) for row in record["rows"]]
            shown += 1
    next(fresh, None)  # lets joblib see the end of its work
    if table and shown:
        tables.write_csv(table, ("file", *job.header), rows)
    if not failed:
        journal.remove()
    elif len(tasks) >= _JOURNAL_FROM:
        print(f"{failed} of {len(tasks)} recordings failed", file=sys.stderr)
    return int(failed > 0)


def _do(job: Job, as_json: bool, with_rows: bool, progress: bool, task: tuple[str, dict[str, Path]]) -> dict[str, Any]:
    """An output that cannot be written costs neither the printed result nor the other outputs."""
    name, paths = task
    result = job.analyse(name, progress=progress)
    written = batch.spread(lambda option: job.writers[option][1](result, paths[option]), paths, jobs=1)
    return {
        "text": json.dumps(result.to_dict()) if as_json else str(result),
        "rows": job.rows(result) if with_rows else [],
        "errors": [error for error in written if error],
    }


def _jobs(text: str) -> int:
    return -1 if text == "-1" else commands.at_least(1)(text)
