"""``train keyboard --from``: teach the shipped model a user's own piano."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from piano_notes.evaluation import matching, pairs
from piano_notes.frames import RATE
from piano_notes.inference import load_model, transcribe
from piano_notes.keyboard import examples, own_piano
from piano_notes.keyboard import train as base
from piano_notes.note_arrays import as_array
from shared import audio, files, runtime
from shared.audio import folders
from shared.cli import tables
from shared.training import export, figures, loop, runs
from shared.training.backend import keras

_LEAST_GAIN = 0.002  # in F1
_TAKES_PER_MADE_UP_TAKE = 6  # one take in so many is on a made-up piano, so that the network does not forget all others
_TAKES_PER_BACKGROUND = 3


@dataclass(frozen=True)
class Settings(base.Settings):
    epochs: int = 6
    takes: int = 100
    repeats: int = 1
    batch: int = 2
    validation_takes: int = 4
    learning_rate: float = 8e-4
    weight_decay: float = 0.0
    from_shipped: bool = True


def train(folder: Path, run: Path, settings: Settings) -> str:
    """Learn from the user's folder, into the run folder. Returns a report for the user."""
    runs.refuse_finished(run)
    piano = own_piano.read(folder, np.random.default_rng(settings.seed))
    used = [*map(Path, folders.recordings(folder)), *pairs.midi_files(folder)]
    runs.begin(run, {**asdict(settings), "recordings": {str(path): files.digest(path) for path in used}})
    keras.utils.set_random_seed(settings.seed)
    with loop.devices(settings.batch):
        network = base.first_network(settings)
        history = base.fit(network, partial(_chunk, piano.take), settings, run)
    if not export.can_export(run):
        return ""
    config = base.save(run, network, settings)

    before = _measure(load_model(), piano.tests)
    after = _measure(runtime.Model(run, config), piano.tests)
    is_better = after["f1"] > before["f1"] + _LEAST_GAIN
    results = {"before": before, "after": after, "better": is_better}
    export.report(run, config, results, {"loss": figures.training_curve(history, "loss")})

    header = ("", *matching.MEASURES.values())
    rows = [("Before", *matching.cells(before)), ("After", *matching.cells(after))]
    lines = [
        f"On {piano.tested_on} kept out of training, {sum(len(test.notes) for test in piano.tests)} notes:",
        tables.text(header, rows, right=range(1, len(header))),
        "It is better" if is_better else "It is no better than the shipped model, so go on using that",
    ]
    return "\n".join(lines)


def _chunk(take: Callable[[Generator], examples.Take], rng: Generator, count: int) -> examples.Chunk:
    made_up = examples.chunk(examples.Ingredients(), rng, 1 + count // _TAKES_PER_MADE_UP_TAKE)
    backgrounds = examples.backgrounds(rng, examples.Ingredients(), count // _TAKES_PER_BACKGROUND)
    own = [take(rng) for _ in range(count - len(made_up.takes))]
    return examples.Chunk(own + made_up.takes, made_up.backgrounds + backgrounds)


def _measure(network: runtime.Model, tests: Sequence[own_piano.Performance]) -> dict[str, float]:
    """Means over the recordings, each counted by its notes."""
    rows = []
    for sound, (notes, _) in tests:
        heard = transcribe(network, audio.stream(sound, rate=RATE, sample_rate=RATE), None)
        rows.append(matching.measure(notes, as_array(heard.notes)))
    weights = [row["played"] for row in rows]
    return {name: float(np.average([row[name] for row in rows], weights=weights)) for name in matching.MEASURES}
