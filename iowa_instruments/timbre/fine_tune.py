"""``train timbre --from``: teach the shipped model a user's own instruments."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from iowa_instruments.evaluation.recordings import evaluate
from iowa_instruments.inference import PRETRAINED, load_model
from iowa_instruments.timbre import clips, model, remix
from iowa_instruments.timbre import train as base
from iowa_instruments.timbre.clips import FRAMES, LABEL, LENGTH, ONSET, PRESENT, UNKNOWN
from iowa_instruments.timbre.front_end import HOP, RATE
from shared import audio, files, runtime
from shared.audio import folders
from shared.cli import tables
from shared.data import acoustics, augment, noise
from shared.errors import InputError
from shared.training import export, figures, loop, runs
from shared.training.backend import keras

# These are guesses, which `benchmarks.adaptation` checks as a whole.
_TEST_SHARE = 0.25
_SECONDS_PER_LABEL = 1800  # that are kept in memory
_LEAST_SECONDS = 3  # of each recording, however many there are
_SOUNDING_DECIBELS = -40  # beside a recording's loudest frame
_LOUD_PERCENTILE = 90  # of the sounding frames
_PLAYING_DECIBELS = -25  # beside a recording's loud parts, above which its instrument plays
_FROM_THE_START_SHARE = 0.4  # of clips, which hold a recording's first attack
_LEAD_FRAMES = (2, 14)  # before the frame that a clip is cut at
_ATTACK_FRAMES = 2  # before the first that plays, in which the instrument may have begun
_TRANSPOSITION = 1  # semitones, as a standard deviation
_ROOM_SHARE = 0.6
_CONDITIONS = remix.Conditions(noisy_share=0.25, equaliser_depth=(0, 3))


@dataclass(frozen=True)
class Settings(base.Settings):
    epochs: int = 4
    examples: int = 1600
    remixes: int = 4
    validation_examples: int = 64
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.01


@dataclass(frozen=True)
class Excerpt:
    sound: np.ndarray
    playing: np.ndarray  # (frames,) whether the instrument plays
    onset: np.ndarray  # (frames,) as the shipped model hears it


def split(folder: Path, seed: int) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """By label, the recordings to learn from and those to test on. No recording is on both sides, in any format."""
    found = {path.name: _one_of_each(names) for path, names in folders.by_label(folder).items()}
    if len(found) < 2:
        raise InputError(f"{folder}: needs a subfolder for each of two or more instruments")
    rng = np.random.default_rng(seed)
    learn = {}
    test = {}
    for label, names in found.items():
        if len(names) < 2:
            raise InputError(f"{folder / label}: needs two or more recordings, so that one can be kept for the test")
        shuffled = rng.permutation(names).tolist()
        kept = max(1, round(len(names) * _TEST_SHARE))
        learn[label] = sorted(shuffled[kept:])
        test[label] = sorted(shuffled[:kept])
    return learn, test


def _one_of_each(names: list[str]) -> list[str]:
    """Of files that differ only in their ending, the largest; of files with the same content, one."""
    formats = defaultdict(list)
    for path in map(Path, names):
        formats[path.with_suffix("")].append(path)
    largest = [max(paths, key=lambda path: path.stat().st_size) for paths in formats.values()]
    return list({files.digest(path): str(path) for path in largest}.values())


def _read(name: str, seconds: float) -> Excerpt:
    """The recording's loudest stretch of that length, in whole frames."""
    sound = audio.load(name, rate=RATE)
    frames = np.pad(sound - sound.mean(), (0, -len(sound) % HOP)).reshape(-1, HOP)
    power = np.square(frames).mean(axis=1)
    if power.max() < augment.TINY:
        raise InputError(f"{name}: is silent")
    count = min(len(frames), int(seconds * clips.FRAME_RATE))
    total = np.append(0, np.cumsum(np.sqrt(power), dtype=float))
    start = int((total[count:] - total[:-count]).argmax())
    sound = frames[start : start + count].flatten()
    power = power[start : start + count]
    loud = np.percentile(power[power > power.max() * augment.gain(_SOUNDING_DECIBELS) ** 2], _LOUD_PERCENTILE)
    onset = np.concatenate([block["onset"] for block in load_model().frames([sound])])
    return Excerpt(sound, power >= loud * augment.gain(_PLAYING_DECIBELS) ** 2, onset)


def _clip(rng: Generator, recordings: list[list[Excerpt]]) -> clips.Clip:
    """A stretch of a recording, a little higher or lower, and mostly in another room."""
    label = int(rng.integers(len(recordings)))
    source = augment.pick(rng, recordings[label], np.sqrt([r.playing.sum() for r in recordings[label]]))
    playing = np.flatnonzero(source.playing)
    start = playing[0] if rng.random() < _FROM_THE_START_SHARE else rng.choice(playing)
    start -= rng.integers(*_LEAD_FRAMES)
    shift = rng.normal(0, _TRANSPOSITION)
    speed = augment.speed(shift)
    sound = np.zeros(LENGTH, np.float32)
    part = augment.transpose(source.sound[max(0, start) * HOP :], shift, length=LENGTH)
    augment.add(sound, part, int(max(0, -start) * HOP / speed))
    if rng.random() < _ROOM_SHARE:
        sound = acoustics.reverberate(sound, acoustics.room_response(rng, [], rate=RATE)[:LENGTH])

    places = start + np.arange(FRAMES) * speed  # of the clip's frames, among the recording's
    numbers = np.arange(len(source.playing))
    targets = clips.silent_targets()
    targets[places >= playing[0] - _ATTACK_FRAMES, PRESENT] = UNKNOWN
    plays = np.interp(places, numbers, source.playing, 0, 0) > 0.5
    targets[plays, LABEL] = label
    targets[plays, PRESENT] = 1
    targets[:, ONSET] = np.interp(places, numbers, source.onset, 0, 0)
    return augment.levelled(sound), targets


def _from_shipped(classes: int) -> keras.Model:
    """The shipped network with new labels. What it knows of pitch, of noise and of attacks carries over."""
    shipped = keras.saving.load_model(PRETRAINED / "model.keras").get_layer("frames").network
    network = model.network(classes, members=load_model().config["training"]["members"])
    for old, new in zip(shipped.layers, network.layers, strict=True):
        if not new.name.endswith("_labels"):
            new.set_weights(old.get_weights())
        new.trainable = not new.name.startswith("pitch")
    return network


def train(folder: Path, run: Path, settings: Settings) -> str:
    """Learn from a folder with a subfolder per label, into the run folder. Returns a report for the user."""
    learn, test = split(folder, settings.seed)
    runs.refuse_finished(run)
    recordings = []
    for names in learn.values():
        seconds = max(_LEAST_SECONDS, _SECONDS_PER_LABEL / len(names))
        recordings.append([_read(name, seconds) for name in names])
    pairs = [(label, name) for label, names in test.items() for name in names]
    for _, name in pairs:  # a damaged one is better found now than after the training
        audio.load(name, rate=RATE)
    digests = {name: files.digest(Path(name)) for names in learn.values() for name in names}
    runs.begin(run, {**asdict(settings), "recordings": digests})

    played = clips.render(partial(_clip, recordings=recordings), settings.clips, (settings.seed, base.PLAYED_CLIPS))
    noises, hisses = base.backgrounds(noise.Sources(), [], settings)
    remixer = remix.Remixer(played, noises, hisses, pianos=np.zeros(0, int), conditions=_CONDITIONS)
    keras.utils.set_random_seed(settings.seed)
    with loop.devices(base.BATCH):
        network = _from_shipped(len(learn))
        history = base.fit(network, remixer, remixer, settings, run)
    config = base.describe(list(learn), settings)
    export.save(run, model.from_waveform(network))

    metrics = evaluate(runtime.Model(run, config), pairs)["notes"]
    kept = [Path(name).relative_to(folder).as_posix() for _, name in pairs]
    pictures = {
        "loss": figures.training_curve(history, "loss"),
        "confusion": figures.confusion_matrix(metrics["confusion"]),
    }
    export.report(run, config, {"test": metrics, "test_recordings": kept}, pictures)
    summary = f"Accuracy {metrics['accuracy']:.1%} on {tables.count(len(pairs), 'recording')} kept out of training"
    return f"{summary}\n{_matrix(metrics['confusion'])}"


def _matrix(confusion: dict[str, dict[str, int]]) -> str:
    answers = list(dict.fromkeys([*confusion, *(answer for row in confusion.values() for answer in row)]))
    rows = [[tables.printable(label), *(str(row.get(a, 0)) for a in answers)] for label, row in confusion.items()]
    return tables.text(["Played, taken for", *map(tables.printable, answers)], rows, right=range(1, len(answers) + 1))
