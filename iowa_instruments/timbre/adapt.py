"""``train timbre --from``: teach the shipped model a user's own instruments."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from iowa_instruments import evaluation
from iowa_instruments.recognition import PRETRAINED, load_model
from iowa_instruments.timbre import examples, model
from iowa_instruments.timbre import train as base
from shared import audio, augment, batch, export, figures, noise, runtime, tables, training
from shared.backend import keras
from shared.errors import InputError
from shared.spectrogram import HOP, RATE

_TEST_SHARE = 0.25
_SECONDS_A_LABEL = 1800  # that are kept in memory


@dataclass(frozen=True)
class Settings(base.Settings):
    epochs: int = 5
    examples: int = 1200
    validation_examples: int = 64
    learning_rate: float = 2e-3
    weight_decay: float = 0.01


QUICK = base.QUICK


@dataclass(frozen=True)
class Recording:
    sound: np.ndarray
    loud: np.ndarray  # (frames,) whether the instrument plays
    onset: np.ndarray  # (frames,) as the shipped model hears it


def split(folder: Path, seed: int) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """By label, the recordings to learn from and those to test on. No recording is on both sides."""
    found, rng = {path.name: names for path, names in batch.by_label(folder).items()}, np.random.default_rng(seed)
    if len(found) < 2:
        raise InputError(f"{folder}: needs a subfolder for each of two or more instruments")
    learn, test = {}, {}
    for label, names in found.items():
        if len(names) < 2:
            raise InputError(f"{folder / label}: needs two or more recordings, so that one can be kept for the test")
        shuffled, kept = rng.permutation(names).tolist(), max(1, round(len(names) * _TEST_SHARE))
        learn[label], test[label] = sorted(shuffled[kept:]), sorted(shuffled[:kept])
    return learn, test


def _read(name: str, seconds: float) -> Recording:
    """The loudest stretch of that length, in whole frames. It plays wherever it is within 25 dB of its loud parts."""
    sound = audio.load(name, rate=RATE)
    frames = np.pad(sound - sound.mean(), (0, -len(sound) % HOP)).reshape(-1, HOP)
    power, count = np.square(frames).mean(axis=1), min(len(frames), int(seconds * RATE / HOP))
    if power.max() < 1e-12:
        raise InputError(f"{name}: is silent")
    total = np.append(0, np.cumsum(np.sqrt(power), dtype=float))
    kept = slice(start := int((total[count:] - total[:-count]).argmax()), start + count)
    sound, power = frames[kept].flatten(), power[kept]
    loud = power >= np.percentile(power[power > power.max() * 1e-4], 90) * augment.gain(-25) ** 2
    return Recording(sound, loud, np.concatenate([block["onset"] for block in load_model().frames([sound])]))


def example(rng: Generator, recordings: list[list[Recording]]) -> examples.Example:
    """A stretch of a recording, a little higher or lower, and mostly in another room."""
    none, noises = len(recordings), noise.Sources()
    if rng.random() < examples.NOISE_SHARE:
        return examples.noise_alone(rng, noises, [], none)
    index = int(rng.integers(none))
    source = augment.pick(rng, recordings[index], np.sqrt([r.loud.sum() for r in recordings[index]]))
    loud, shift = np.flatnonzero(source.loud), rng.normal(0, 1)
    start = (loud[0] if rng.random() < 0.4 else rng.choice(loud)) - rng.integers(2, 14)
    sound, ratio = np.zeros(examples.LENGTH, np.float32), 2 ** (shift / 12)
    part = augment.transpose(source.sound[max(0, start) * HOP :], shift, length=examples.LENGTH)
    augment.add(sound, part, int(max(0, -start) * HOP / ratio))
    frames = start + np.arange(examples.FRAMES) * ratio
    playing, onset = (np.interp(frames, np.arange(len(x)), x, 0, 0) for x in (source.loud, source.onset))
    label = np.where(playing > 0.5, index, np.where(frames < loud[0] - 2, none, examples.UNKNOWN))
    if rng.random() < 0.7:
        sound = examples.record(
            rng, sound, np.repeat(playing > 0.5, HOP) if playing.max() > 0.5 else slice(None), noises, []
        )
    unknown = np.full(examples.FRAMES, examples.UNKNOWN, np.float32)
    return augment.levelled(sound), np.stack([label, onset], -1).astype(np.float32), unknown


def _from_shipped(classes: int) -> keras.Model:
    """The shipped network with new labels. What it knows of pitch, of noise and of attacks carries over."""
    shipped, network = keras.saving.load_model(PRETRAINED / "model.keras").get_layer("network"), model.network(classes)
    for old, new in zip(*([layer for layer in n.layers if layer.weights] for n in (shipped, network)), strict=True):
        weights = old.get_weights()
        if new.name.startswith("head"):
            labels = [np.repeat(w[..., :-3].mean(axis=-1, keepdims=True), classes, axis=-1) for w in weights]
            weights = [np.concatenate([mean, w[..., -3:]], axis=-1) for mean, w in zip(labels, weights, strict=True)]
        new.set_weights(weights)
        new.trainable = not new.name.startswith("pitch")
    return network


def train(folder: Path, run: Path, settings: Settings) -> str:
    learn, test = split(folder, settings.seed)
    training.refuse_finished(run)
    recordings = [[_read(name, max(3, _SECONDS_A_LABEL / len(names))) for name in names] for names in learn.values()]
    pairs = [(label, name) for label, names in test.items() for name in names]
    for _, name in pairs:  # a damaged one is better found now than after the training
        audio.load(name, rate=RATE)
    training.begin(run, {**asdict(settings), "recordings": learn})
    keras.utils.set_random_seed(settings.seed)
    with training.devices(base.BATCH):
        network = _from_shipped(len(learn))
        history = base.fit(network, partial(example, recordings=recordings), settings, run)
    config, exported = base.describe(list(learn), settings), model.from_waveform(network)
    export.save(run, exported)
    scores = evaluation.score_recordings(runtime.unfinished(run, config), pairs)["notes"]
    kept = [Path(name).relative_to(folder).as_posix() for _, name in pairs]
    pictures = {
        "loss": figures.training_curve(history, "loss"),
        "confusion": figures.confusion_matrix(scores["confusion"]),
    }
    export.report(run, config, {"test": scores, "test_recordings": kept}, pictures)

    answers = list(dict.fromkeys([*learn, *(answer for row in scores["confusion"].values() for answer in row)]))
    rows = [
        [tables.printable(label), *(str(row.get(a, 0)) for a in answers)] for label, row in scores["confusion"].items()
    ]
    matrix = tables.text(["Played, taken for", *map(tables.printable, answers)], rows, right=range(1, len(answers) + 1))
    return (
        f"Accuracy {scores['accuracy']:.1%} on {tables.count(len(pairs), 'recording')} kept out of training\n{matrix}"
    )
