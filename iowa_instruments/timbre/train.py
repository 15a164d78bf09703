"""``train timbre``: rebuild the shipped model from a seed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from iowa_instruments.instruments import INSTRUMENTS, LABELS
from iowa_instruments.notes import RULES
from iowa_instruments.thesis import selection
from iowa_instruments.timbre import clips, losses, model, players, remix, synthetic
from iowa_instruments.timbre.front_end import HOP, RATE
from iowa_instruments.timbre.players import Player
from shared.data import noise, noise_sources
from shared.data.corpus import Corpus
from shared.data.index import Entry, without
from shared.training import export, feeding, loop, runs
from shared.training.backend import keras, tf

BATCH = 32
_VALIDATION_SPACING = 20  # without a held-out corpus, one note in so many is kept for validation
_CLIPS_PER_NOISE = 6  # played clips for each clip of noise
_CLIPS_PER_HISS = 60
_CLIPS_PER_SYNTHETIC_NOTE = 100
_SPEECH_WEIGHT = 0.22  # speech is the noise that is most like an instrument
# Each use of random numbers has a stream of its own, beside the seed.
EXAMPLES, VALIDATION_EXAMPLES, NOISE_CLIPS, HISS_CLIPS, PLAYED_CLIPS, VALIDATION_CLIPS = range(6)


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 64
    examples: int = 8000  # per epoch, each 1.6 s and remixed anew
    remixes: int = 8  # of each clip, on average. A clip is rendered once, and takes 40 kB
    validation_examples: int = 640
    members: int = 2  # of each kind
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    hold_out: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()
    speech: bool = False
    thesis_split: bool = False  # learn from the Iowa thesis's training notes alone, and for their room

    @property
    def clips(self) -> int:
        return self.epochs * self.examples // self.remixes


QUICK = {"epochs": 2, "examples": 64, "validation_examples": 32, "members": 1}


def split(corpus: Corpus, settings: Settings) -> tuple[list[Entry], list[Entry]]:
    """The notes to learn from, and those to validate on: the held-out corpora, if there are any."""
    entries = without(corpus.select("note"), settings.hold_out)
    if settings.thesis_split:
        parts = selection.split(selection.iowa_notes(entries), seed=settings.seed)
        return parts["train"], parts["validation"]
    if settings.hold_out:
        return entries, [entry for entry in corpus.select("note") if entry.corpus in settings.hold_out]
    kept = entries[::_VALIDATION_SPACING]
    return [entry for number, entry in enumerate(entries) if number % _VALIDATION_SPACING], kept


def all_players(corpus: Corpus, entries: Sequence[Entry], settings: Settings) -> dict[str, list[Player]]:
    """Every player to learn from, by label."""
    found = players.recorded(corpus.samples(entries))
    if not settings.thesis_split:
        rng = np.random.default_rng(settings.seed)
        found += players.stand_ins(found)
        found += [synthetic.plucked(rng, player) for player in found if player.label in synthetic.DAMPING]
        count = 1 + settings.clips // _CLIPS_PER_SYNTHETIC_NOTE
        found += [synthetic.singers(rng, count), synthetic.waveforms(rng, count // 2 + 1)]
    for path in settings.soundfonts:
        found += players.from_soundfont(Path(path))
    return players.by_label(found, needed=INSTRUMENTS)


def backgrounds(sources: noise.Sources, rooms: Sequence[np.ndarray], settings: Settings) -> list[clips.Clips]:
    """Clips of noise, and of hiss."""
    sources = replace(sources, tones=False, speech_weight=_SPEECH_WEIGHT)
    make_noise = partial(clips.noise_clip, sources=sources, rooms=rooms)
    return [
        clips.render(make_noise, 1 + settings.clips // _CLIPS_PER_NOISE, (settings.seed, NOISE_CLIPS)),
        clips.render(clips.hiss_clip, 1 + settings.clips // _CLIPS_PER_HISS, (settings.seed, HISS_CLIPS)),
    ]


def remixers(data: Path, settings: Settings) -> tuple[remix.Remixer, remix.Remixer]:
    """The sources of training and of validation examples."""
    corpus = Corpus(data, rate=RATE)
    learn, validate = split(corpus, settings)
    cast = all_players(corpus, learn, settings)
    rooms = corpus.rooms()
    sources = noise_sources.training_noise(corpus, settings.soundfonts, speaking=settings.speech)
    noises, hisses = backgrounds(sources, rooms, settings)

    def remixer(cast: Mapping[str, Sequence[Player]], count: int, stream: int) -> remix.Remixer:
        make = partial(clips.played_clip, players=cast, rooms=None if settings.thesis_split else rooms)
        played = clips.render(make, count, (settings.seed, stream))
        pianos = np.flatnonzero(played.targets[:, :, clips.LABEL].max(axis=1) == list(LABELS).index("Piano"))
        conditions = remix.SAME_ROOM if settings.thesis_split else remix.ANYWHERE
        return remix.Remixer(played, noises, hisses, pianos, conditions)

    strangers = players.by_label(players.recorded(corpus.samples(validate)))
    learn_from = remixer(cast, settings.clips, PLAYED_CLIPS)
    validate_on = remixer(strangers, settings.validation_examples, VALIDATION_CLIPS)
    return learn_from, validate_on


def dataset(remixer: remix.Remixer, count: int, seed: tuple[int, ...]) -> tf.data.Dataset:
    """Batches of (power, targets)."""
    batches = feeding.generated(remixer, remix.SHAPES, count, seed).batch(BATCH)
    return batches.map(lambda power, frames, pitch: (power, {"instrument": frames, "pitch": pitch}))


def fit(
    network: keras.Model, learn: remix.Remixer, validate: remix.Remixer, settings: Settings, run: Path
) -> runs.History:
    """Train a `model.network` on one source of examples, and validate it on the other."""
    steps = settings.epochs * settings.examples // BATCH
    network.compile(
        loop.muon(steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay),
        loss={"instrument": losses.instrument_loss, "pitch": losses.pitch_loss},
        metrics={"instrument": losses.accuracy},
    )
    return loop.fit(
        network,
        lambda epoch: dataset(learn, settings.examples, (settings.seed, EXAMPLES, epoch)),
        dataset(validate, settings.validation_examples, (settings.seed, VALIDATION_EXAMPLES, 0)).cache(),
        run=run,
        epochs=settings.epochs,
    )


def describe(labels: Sequence[str], settings: Settings) -> dict[str, Any]:
    """A run's ``config.json``."""
    return {
        "model": "timbre",
        "rate": RATE,
        "hop": HOP,
        "context": model.CONTEXT,
        "labels": list(labels),
        "rules": asdict(RULES),
        "training": runs.describe(settings),
    }


def train(data: Path, run: Path, settings: Settings) -> None:
    """Learn from the data folder, into the run folder."""
    runs.begin(run, asdict(settings))
    learn, validate = remixers(data, settings)
    keras.utils.set_random_seed(settings.seed)
    with loop.devices(BATCH):
        network = model.network(len(LABELS), members=settings.members)
        history = fit(network, learn, validate, settings, run)
    export.finish(run, model.from_waveform(network), describe(list(LABELS), settings), history)
