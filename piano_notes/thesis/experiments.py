"""The four experiments of section 4.4."""

from dataclasses import dataclass

from piano_notes.clip_classes import WHITE_KEYS
from shared.data.index import Entry

_FURTHEST_SAMPLE = 6  # semitones from a key


@dataclass(frozen=True)
class Clips:
    """A dataset (section 4.2)."""

    max_notes: int
    rain: bool
    count: int = 6_500  # training and validation together
    validation_share: float = 0.1
    test_per_class: int = 100
    snr: float = 5.0  # dB, while the note is held
    synth: str = "sampler"
    piano: str | None = None  # the sampler's piano; None draws from all of them
    seed: int = 0


@dataclass(frozen=True)
class Experiment:
    """A dataset, and the training settings that the thesis leaves open."""

    name: str
    clips: Clips
    thesis_accuracy: float
    epochs: int
    optimizer: str = "adam"
    precision: str = "float32"
    time_shift: bool = False  # move each training image along time, anew in every epoch
    batch: int = 32
    seed: int = 0


LEARNING_RATES = {"adam": 1e-3, "sgd": 0.1}
SGD_MOMENTUM = 0.9
EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        Experiment("note", Clips(max_notes=1, rain=False), thesis_accuracy=1.0, epochs=2),
        Experiment("note-rain", Clips(max_notes=1, rain=True), thesis_accuracy=1.0, epochs=2),
        Experiment("chord", Clips(max_notes=3, rain=False), thesis_accuracy=0.9979, epochs=8, time_shift=True),
        Experiment(
            "chord-rain", Clips(max_notes=3, rain=True, count=13_000), thesis_accuracy=0.9694, epochs=7, time_shift=True
        ),
    )
}
QUICK_CLIPS = {"count": 70, "test_per_class": 1}
QUICK = {"epochs": 2}


def is_sampled(entry: Entry) -> bool:
    """Whether a row of the index is a piano's note that is near enough to the seven keys to play them."""
    if entry.kind != "note" or entry.label != "Piano":
        return False
    return WHITE_KEYS["C"] - _FURTHEST_SAMPLE <= int(entry.midi) <= WHITE_KEYS["B"] + _FURTHEST_SAMPLE
