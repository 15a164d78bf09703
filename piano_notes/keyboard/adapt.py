"""``train keyboard --from``: teach the shipped model a user's own piano."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator

from piano_notes import alignment, matching, pairs
from piano_notes.keyboard import examples, model, sampler, scores
from piano_notes.keyboard import train as base
from piano_notes.keyboard.timing import RATE
from piano_notes.recognition import PRETRAINED, load_model, recognize, transcribe
from shared import audio, augment, batch, export, figures, files, noise, runtime, tables, training
from shared.backend import keras
from shared.corpus import Sample, trim_note
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

_TEST_SHARE = 0.25
_LEAST_GAIN = 0.002  # in F1
_KEY_NAME = re.compile(r"(?:([A-G])([#♯sb♭]?)(\d)|(\d{2,3}))(?:[-_. ].*)?", re.IGNORECASE)
Played = tuple[np.ndarray, np.ndarray]  # a sound and its score


@dataclass(frozen=True)
class Settings(base.Settings):
    epochs: int = 6
    takes: int = 100
    repeats: int = 1
    batch: int = 2
    validation_takes: int = 4
    learning_rate: float = 8e-4
    weight_decay: float = 0.0


QUICK = base.QUICK


def key_of(path: Path) -> int:
    """From a name such as ``C4``, ``F#3``, ``Bb2`` or ``60``, which may go on after a space or one of ``.-_``."""
    if found := _KEY_NAME.fullmatch(path.stem):
        letter, sign, octave, number = found.groups()
        step = {"": 0, "b": -1, "♭": -1}.get((sign or "").lower(), 1)
        key = int(number) if number else 12 * (int(octave) + 1) + "C D EF G A B".index(letter.upper()) + step
        if LOWEST_KEY <= key <= HIGHEST_KEY:
            return key
    raise InputError(
        f"{path}: has no MIDI file of the same name, and is not named after a key from A0 to C8, as C4, F#3 or 60 are"
    )


def _from_notes(folder: Path, rng: Generator) -> tuple[partial[examples.Take], list[Played], str]:
    """Music is played on the notes. The test's music is played on the keys that are kept out, and on no others."""
    samples = []
    for path in map(Path, batch.recordings(folder)):
        key, sound = key_of(path), audio.load(path, rate=RATE)
        if np.ptp(sound) < 1e-6:
            raise InputError(f"{path}: is silent")
        samples.append(Sample(trim_note(sound - sound.mean(), rate=RATE), "", "Piano", key, "mf"))
    if len(keys := sorted({sample.midi for sample in samples})) < 4:
        raise InputError(f"{folder}: needs notes of four or more keys, so that some can be kept for the test")
    kept = keys[int(rng.integers(1, 3)) :: round(1 / _TEST_SHARE)]
    learn, test = (sampler.Piano([s for s in samples if (s.midi in kept) == side], rate=RATE) for side in (False, True))

    def music() -> Iterator[Played]:
        for _ in range(100):
            score = scores.random_score(rng, [], 10)
            score = score[(score[:, pairs.START] > 0.05) & (score[:, pairs.START] < 9.9)]
            if len(score := score[np.abs(score[:, pairs.KEY, None] - kept).min(axis=1) <= 4]):
                yield test.play(rng, score, 10 * RATE, sampler.Voicing())

    material = examples.Material([learn], [], noise.Sources(), [])
    tests = [played for played, _ in zip(music(), range(24), strict=False)]
    return (
        partial(examples.played, piano=learn, material=material),
        tests,
        f"music played on {tables.count(len(kept), 'key')}",
    )


def _from_pairs(folder: Path, rng: Generator) -> tuple[partial[examples.Take], list[Played], str]:
    """Whole performances are kept out, or of a single one its last quarter. MAESTRO's own split is followed."""
    if pairs.splits(folder):
        learn, test = (pairs.find(folder, split=split) for split in ("train", "validation"))
    else:
        learn, test = _split(pairs.find(folder), rng)
    learnt, tests = [_read(pair) for pair in learn], [_read(pair) for pair in test]
    if learnt:
        return partial(_excerpt, recordings=learnt), tests, tables.count(len(tests), "recording")
    sound, score = tests[0]
    cut = score[int(len(score) * (1 - _TEST_SHARE)), pairs.START] - 0.05
    early, late = score[score[:, pairs.START] < cut], score[score[:, pairs.START] >= cut] - (cut, cut, 0, 0)
    if not len(early):
        raise InputError(f"{test[0].midi}: has too few notes to learn from")
    learnt, tests = [(sound[: int(cut * RATE)], early)], [(sound[int(cut * RATE) :], late)]
    return partial(_excerpt, recordings=learnt), tests, "the last quarter of the recording"


def _split(found: list[pairs.Pair], rng: Generator) -> tuple[list[pairs.Pair], list[pairs.Pair]]:
    """Recordings with the same MIDI are one performance, in whatever format or folder, and stay on one side."""
    copies = defaultdict(list)
    for pair in found:
        copies[files.digest(pair.midi)].append(pair)
    performances = list(copies.values())
    rng.shuffle(performances)
    kept = max(1, round(len(performances) * _TEST_SHARE))
    return list(chain(*performances[kept:])), list(chain(*performances[:kept]))


def _read(pair: pairs.Pair) -> Played:
    """As 16-bit samples, which take 115 MB an hour, with the MIDI's notes moved to where they sound."""
    sound = audio.load(pair.audio, rate=RATE)
    if not len(played := pairs.read_midi(pair.midi)):
        raise InputError(f"{pair.midi}: has no notes")
    heard = matching.as_score(recognize(sound, sample_rate=RATE).notes)
    if not (clock := alignment.estimate(played, heard, len(sound) / RATE)):
        raise InputError(f"{pair.midi}: does not match {pair.audio.name} throughout, at any offset")
    print(f"{tables.printable(str(pair.audio))}: corrected {clock}", file=sys.stderr)
    return (sound * (32767 / np.abs(sound).max())).astype(np.int16), clock.within(played, len(sound) / RATE)


def _excerpt(rng: Generator, recordings: list[Played]) -> examples.Take:
    """A stretch of a recording. Half are transposed, which shows the network keys that were never played."""
    sound, score = augment.pick(rng, recordings, np.array([len(score) for _, score in recordings]))
    shift = int(rng.integers(-3, 4)) * (rng.random() < 0.6)
    start = max(0.0, min(rng.choice(score[:, pairs.START]) - rng.uniform(0, 6), len(sound) / RATE - 4))
    part = sound[int(start * RATE) :][: 2 * examples.LENGTH].astype(np.float32)
    part, ratio = augment.transpose(part, shift, length=examples.LENGTH), 2 ** (shift / 12)
    score = (score - (start, start, -shift, 0)) / (ratio, ratio, 1, 1)
    score = score[(score[:, pairs.END] > 0) & (score[:, pairs.START] < len(part) / RATE)]
    part = augment.equalise(rng, np.pad(part, (0, examples.LENGTH - len(part))), rate=RATE, depth=rng.uniform(0, 2))
    return examples.recorded(rng, part, pairs.playable(score, gap=0.001), noise.Sources())


def _chunk(take: partial[examples.Take], rng: Generator, count: int) -> examples.Chunk:
    """One take in six is on a made-up piano, so that the network does not forget all others."""
    others, backgrounds = examples.chunk(examples.Material([], [], noise.Sources(), []), rng, 1 + count // 6)
    backgrounds += examples.backgrounds(rng, noise.Sources(), [], count // 3)
    return [*(take(rng) for _ in range(count - len(others))), *others], backgrounds


def _measure(network: runtime.Model, tests: list[Played]) -> dict[str, float]:
    """Means over the recordings, each counted by its notes."""
    heard = (transcribe(network, audio.stream(sound, rate=RATE, sample_rate=RATE), None) for sound, _ in tests)
    rows = [matching.measure(score, matching.as_score(h.notes)) for (_, score), h in zip(tests, heard, strict=True)]
    return {m: float(np.average([r[m] for r in rows], weights=[r["played"] for r in rows])) for m in matching.MEASURES}


def train(folder: Path, run: Path, settings: Settings) -> str:
    training.refuse_finished(run)
    read = _from_pairs if pairs.midi_files(folder) else _from_notes
    take, tests, what = read(folder, np.random.default_rng(settings.seed))
    used = [*map(Path, batch.recordings(folder)), *pairs.midi_files(folder)]
    digests = {str(path): files.digest(path) for path in used}
    training.begin(run, {**asdict(settings), "recordings": digests})
    keras.utils.set_random_seed(settings.seed)
    with training.devices(settings.batch):
        network = model.network()
        network.set_weights(keras.saving.load_model(PRETRAINED / "model.keras").get_weights())
        history = base.fit(network, partial(_chunk, take), settings, run)
    config = base.save(run, network, settings)
    before, after = (_measure(m, tests) for m in (load_model(), runtime.unfinished(run, config)))
    better = after["f1"] > before["f1"] + _LEAST_GAIN
    results = {"before": before, "after": after, "better": better}
    export.report(run, config, results, {"loss": figures.training_curve(history, "loss")})

    rows = [
        (name, *(f"{100 * row[m]:.1f}" for m in matching.MEASURES))
        for name, row in (("Before", before), ("After", after))
    ]
    table = tables.text(("", *matching.MEASURES.values()), rows, right=range(1, 6))
    verdict = "It is better" if better else "It is no better than the shipped model, so go on using that"
    return f"On {what} kept out of training, {sum(len(score) for _, score in tests)} notes:\n{table}\n{verdict}"
