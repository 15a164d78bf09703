"""The loop that ``recognize`` and ``identify`` share: recordings in, printed results and files out."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from tqdm import tqdm

from shared import batch
from shared.audio import folders
from shared.cli import options, outputs, plots, program, tables
from shared.cli.journal import Journal
from shared.cli.receipts import Output, command_name
from shared.errors import InputError
from shared.files import real

_LONG_BATCH = 10  # recordings, from which a batch can be resumed and its failures are counted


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
    tables: Mapping[str, Table]  # by option
    settings: Any  # whatever else decides the outputs


class _Task(NamedTuple):
    recording: str
    outputs: dict[str, Output]  # by option

    @property
    def files(self) -> list[Path]:
        return [Path(self.recording), *(output.path for output in self.outputs.values())]


class _Record(TypedDict):
    """What is left of a result once its own files are written. The journal keeps it."""

    text: str
    rows: dict[str, Sequence[Sequence[Any]]]  # by option
    incomplete: bool


_Outcome = tuple[_Record | None, list[InputError]]


def add_options(parser: ArgumentParser, *, csv: str, plot: str) -> None:
    """``csv`` and ``plot`` say, for the help, what those files hold."""
    parser.add_argument(
        "audio", nargs="+", metavar="AUDIO", help="a recording in any common format, or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON per file, in place of the table")
    parser.add_argument("--csv", metavar="PATH", help=f"write {csv}, for all files together")
    parser.add_argument("--plot", metavar="PATH", help=f"draw {plot}: a .png, .svg or .pdf file, or a folder")
    options.add_force(parser)
    options.add_model(parser)
    parser.add_argument(
        "--jobs", metavar="N", type=_jobs, default=1, help="files at a time; -1 is one a core (default: 1)"
    )


def _write_plot(result: Any, output: Output) -> None:
    plots.save(result.plot(), output)


PLOT = Writer(outputs.PLOT, _write_plot)


def run(arguments: Namespace, job: Job) -> int:
    """A recording that fails or is incomplete is named, the rest go on, and the exit status is 1."""
    tasks, csv_files = _plan(arguments, job)
    journal = _journal(arguments, job, tasks, csv_files)
    rows: dict[str, list[tuple[Any, ...]]] = {option: [] for option in csv_files}
    shown = failures = 0
    incomplete = False
    with closing(_outcomes(arguments, job, tasks, tuple(csv_files), journal)) as outcomes:
        for task, (record, errors) in outcomes:
            for error in errors:
                program.report(error)
            if errors:
                failures += 1
            if record:
                gap = "\n" if shown and not arguments.json else ""
                program.show(gap + record["text"])
                shown += 1
                incomplete |= record["incomplete"]
                for option, own in record["rows"].items():
                    rows[option] += [(tables.path_cell(task.recording), *row) for row in own]

    if shown:
        for option, output in csv_files.items():
            content = tables.as_csv(("file", *job.tables[option].header), rows[option])
            replace(output, incomplete=incomplete and len(tasks) == 1).write(content)
    if not failures:
        journal.remove()
        return 0
    if len(tasks) >= _LONG_BATCH:
        print(f"{failures} of {len(tasks)} recordings failed", file=sys.stderr)
    return 1


def _plan(arguments: Namespace, job: Job) -> tuple[list[_Task], dict[str, Output]]:
    """Each recording's outputs, and the tables by option. One that may not be written is refused here."""
    names = folders.recordings(arguments.audio)
    tasks = [_Task(name, {}) for name in names]
    for option, writer in job.writers.items():
        target = getattr(arguments, option)
        if target is not None:
            command = command_name(job.command, option)
            planned = outputs.plan(names, target, writer.endings, command, force=arguments.force)
            for task, output in zip(tasks, planned, strict=True):
                task.outputs[option] = output

    source = real(names[0]) if len(names) == 1 else None
    csv_files = {}
    for option in job.tables:
        path = outputs.single(getattr(arguments, option), outputs.CSV)
        if path:
            csv_files[option] = Output(path, command_name(job.command, option), source, arguments.force)
    own_files = [output for task in tasks for output in task.outputs.values()]
    outputs.check(names, [*csv_files.values(), *own_files])
    return tasks, csv_files


def _journal(arguments: Namespace, job: Job, tasks: Sequence[_Task], csv_files: Mapping[str, Output]) -> Journal:
    written = [*tasks[0].outputs.values(), *csv_files.values()]
    if not written or len(tasks) < _LONG_BATCH:
        return Journal(None, None)
    targets = [getattr(arguments, option) for option in [*job.writers, *job.tables]]
    inputs = [str(real(name)) for name in arguments.audio]
    return Journal(written[0].path.parent, [job.command, inputs, targets, job.settings, arguments.json])


def _outcomes(
    arguments: Namespace, job: Job, tasks: Sequence[_Task], wanted_tables: Sequence[str], journal: Journal
) -> Generator[tuple[_Task, _Outcome]]:
    """In the tasks' order: from the journal where it has them, and else by doing them."""
    earlier = [journal.find(task.files) for task in tasks]
    waiting = [task for task, record in zip(tasks, earlier, strict=True) if not record]
    if len(waiting) < len(tasks):
        print(f"Resuming: {len(tasks) - len(waiting)} of {len(tasks)} recordings are done", file=sys.stderr)
    jobs = 1 if len(waiting) < 2 else min(arguments.jobs, len(waiting))
    work = partial(_do, job, as_json=arguments.json, wanted_tables=wanted_tables, progress=jobs == 1)

    with closing(batch.spread(work, waiting, jobs=jobs)) as fresh:
        bar = tqdm(tasks, unit="file", delay=1, leave=False, disable=True if len(tasks) < 2 else None)
        for task, known in zip(bar, earlier, strict=True):
            outcome = (known, []) if known else next(fresh)
            if isinstance(outcome, InputError):
                outcome = None, [outcome]
            record, errors = outcome
            if not known and not errors:
                journal.add(task.files, record)
            yield task, outcome
        next(fresh, None)  # lets joblib see the end of its work


def _do(job: Job, task: _Task, *, as_json: bool, wanted_tables: Sequence[str], progress: bool) -> _Outcome:
    """An output that cannot be written costs neither the printed result nor the other outputs."""
    result = job.analyse(task.recording, progress=progress)
    errors = [InputError(result.damage)] if result.damage else []

    def write(option: str) -> None:
        output = replace(task.outputs[option], incomplete=result.incomplete)
        job.writers[option].write(result, output)

    errors += [error for error in batch.spread(write, task.outputs, jobs=1) if error]
    record = _Record(
        text=json.dumps(result.to_dict()) if as_json else str(result),
        rows={option: job.tables[option].rows(result) for option in wanted_tables},
        incomplete=result.incomplete,
    )
    return record, errors


def _jobs(text: str) -> int:
    return -1 if text == "-1" else options.at_least(1)(text)
