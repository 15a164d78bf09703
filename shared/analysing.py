"""The loop that ``recognize`` and ``identify`` share: recordings in, printed results and files out."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from shared import batch, commands, outputs, tables
from shared.errors import InputError
from shared.files import real
from shared.journal import Journal
from shared.receipts import Output

_JOURNAL_FROM = 10  # recordings
Task = tuple[str, dict[str, Output]]  # a recording, and its outputs by option


@dataclass(frozen=True)
class Writer:
    """A file for each recording."""

    endings: tuple[str, ...]
    write: Callable[[Any, Output], None]


@dataclass(frozen=True)
class Table:
    """One CSV for all recordings. The file's name comes before these columns."""

    header: Sequence[str]
    rows: Callable[[Any], Sequence[Sequence[Any]]]


@dataclass(frozen=True)
class Job:
    """What to do with each recording. The functions go to other processes, so they cannot be local ones."""

    command: str
    analyse: Callable[..., Any]
    writers: Mapping[str, Writer]  # by option
    tables: Mapping[str, Table]
    settings: Any  # whatever else decides the outputs


def add_options(parser: ArgumentParser, *, csv: str, plot: str) -> None:
    parser.add_argument(
        "audio", nargs="+", metavar="AUDIO", help="a recording in any common format, or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON per file, in place of the table")
    parser.add_argument("--csv", metavar="PATH", help=f"write {csv}, for all files together")
    parser.add_argument("--plot", metavar="PATH", help=f"draw {plot}: a .png, .svg or .pdf file, or a folder")
    commands.add_force_option(parser)
    commands.add_model_option(parser)
    parser.add_argument(
        "--jobs", metavar="N", type=_jobs, default=1, help="files at a time; -1 is one a core (default: 1)"
    )


def _write_plot(result: Any, output: Output) -> None:
    commands.save_plot(result.plot(), output)


PLOT = Writer(outputs.PLOT, _write_plot)


def run(arguments: Namespace, job: Job) -> int:
    """A recording that fails or is incomplete is named, the rest go on, and the status is 1."""
    tasks, csv_files = _plan(arguments, job)
    journal = _journal(arguments, job, tasks, csv_files)
    earlier = [journal.find(_files(task)) for task in tasks]
    waiting = [task for task, record in zip(tasks, earlier, strict=True) if not record]
    if len(waiting) < len(tasks):
        print(f"Resuming: {len(tasks) - len(waiting)} of {len(tasks)} recordings are done", file=sys.stderr)
    jobs = 1 if len(waiting) < 2 else min(arguments.jobs, len(waiting))
    work = partial(_do, job, as_json=arguments.json, wanted_tables=tuple(csv_files), progress=jobs == 1)

    failed = shown = 0
    incomplete = False
    rows: dict[str, list[tuple[Any, ...]]] = {option: [] for option in csv_files}
    with closing(batch.spread(work, waiting, jobs=jobs)) as fresh:
        bar = tqdm(tasks, unit="file", delay=1, leave=False, disable=len(tasks) < 2 or None)
        for task, known in zip(bar, earlier, strict=True):
            record = known or next(fresh)
            errors = [record] if isinstance(record, InputError) else record.pop("errors", [])
            for error in errors:
                commands.report(error)
            failed += bool(errors)
            if isinstance(record, InputError):
                continue
            if not known and not errors:
                journal.add(_files(task), record)
            commands.show(("\n" if shown and not arguments.json else "") + record["text"])
            for option, own in record["rows"].items():
                rows[option] += [(tables.path_cell(task[0]), *row) for row in own]
            shown += 1
            incomplete |= record["incomplete"]
        next(fresh, None)  # lets joblib see the end of its work
    for option, output in csv_files.items() if shown else ():
        content = tables.as_csv(("file", *job.tables[option].header), rows[option])
        replace(output, incomplete=incomplete and len(tasks) == 1).write(content)
    if not failed:
        journal.remove()
    elif len(tasks) >= _JOURNAL_FROM:
        print(f"{failed} of {len(tasks)} recordings failed", file=sys.stderr)
    return int(failed > 0)


def _plan(arguments: Namespace, job: Job) -> tuple[list[Task], dict[str, Output]]:
    """Each recording's outputs, and the tables by option. One that may not be written is refused here."""
    names = batch.recordings(arguments.audio)
    tasks: list[Task] = [(name, {}) for name in names]
    for option, writer in job.writers.items():
        if (target := getattr(arguments, option)) is not None:
            planned = outputs.plan(names, target, writer.endings, _command(job, option), force=arguments.force)
            for (_, own), output in zip(tasks, planned, strict=True):
                own[option] = output
    source = real(names[0]) if len(names) == 1 else None
    csv_files = {
        option: Output(path, _command(job, option), source, arguments.force)
        for option in job.tables
        if (path := outputs.single(getattr(arguments, option), outputs.CSV))
    }
    outputs.check(names, [*csv_files.values(), *(output for _, own in tasks for output in own.values())])
    return tasks, csv_files


def _command(job: Job, option: str) -> str:
    return f"{job.command} --{option.replace('_', '-')}"


def _journal(arguments: Namespace, job: Job, tasks: Sequence[Task], csv_files: Mapping[str, Output]) -> Journal:
    written = [*tasks[0][1].values(), *csv_files.values()]
    if not written or len(tasks) < _JOURNAL_FROM:
        return Journal(None, None)
    targets = [getattr(arguments, option) for option in [*job.writers, *job.tables]]
    inputs = [str(real(name)) for name in arguments.audio]
    return Journal(written[0].path.parent, [job.command, inputs, targets, job.settings, arguments.json])


def _files(task: Task) -> list[Path]:
    name, own = task
    return [Path(name), *(output.path for output in own.values())]


def _do(job: Job, task: Task, *, as_json: bool, wanted_tables: Sequence[str], progress: bool) -> dict[str, Any]:
    """An output that cannot be written costs neither the printed result nor the other outputs."""
    name, own = task
    result = job.analyse(name, progress=progress)
    errors = [InputError(result.damage)] if result.damage else []

    def write(option: str) -> None:
        job.writers[option].write(result, replace(own[option], incomplete=result.incomplete))

    errors += filter(None, batch.spread(write, own, jobs=1))
    return {
        "text": json.dumps(result.to_dict()) if as_json else str(result),
        "rows": {option: job.tables[option].rows(result) for option in wanted_tables},
        "incomplete": result.incomplete,
        "errors": errors,
    }


def _jobs(text: str) -> int:
    return -1 if text == "-1" else commands.at_least(1)(text)
