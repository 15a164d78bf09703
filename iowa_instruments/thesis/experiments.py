"""The settings of the thesis's experiments (sections 4.3 to 4.5)."""

from dataclasses import dataclass
from typing import Any

BATCH = 128
LOWEST = 24  # C1, which the thesis numbers as piano key 4
HIGHEST = 87  # E flat 6, its key 67
EXAMPLE_PITCH = 70  # B flat 4, the note that its figures show
SHARES = {"train": 0.4, "validation": 0.1, "test": 0.5}


@dataclass(frozen=True)
class Configuration:
    """How CNN3 is kept from overfitting, and whether it reads the logarithms of the magnitudes."""

    l2: float = 0.0
    dropout: bool = True
    noise: bool = False
    batch_norm: bool = False
    logarithm: bool = False


THESIS_CONFIGURATIONS = {
    "l2": Configuration(l2=0.3, dropout=False),
    "dropout": Configuration(),
    "noise": Configuration(noise=True),
    "batch-norm": Configuration(batch_norm=True),
    "all": Configuration(noise=True, batch_norm=True),
}
CONFIGURATIONS = {**THESIS_CONFIGURATIONS, "log": Configuration(logarithm=True)}
THESIS_BEST = "batch-norm"  # with shifts. It goes on to the stopping rule when all are compared
BEST_HERE = "log"  # on the validation notes


@dataclass(frozen=True)
class Settings:
    """What every experiment needs. The seed draws the split, the frames and the first weights."""

    seed: int = 0
    notes_per_instrument: int | None = None  # all
    frames_per_note: int = 100
    trees: int = 500
    mlp_epochs: int = 100
    cnn_epochs: int = 10  # CNN1 and CNN2
    patience: int = 200
    epochs: int = 10_000  # CNN3 where the stopping rule is meant to end it
    capped_epochs: int = 50  # its other configurations with shifts,
    capped_plain_epochs: int = 100  # and without them, where an epoch is a fifth as long


QUICK: dict[str, Any] = {
    "notes_per_instrument": 4,
    "frames_per_note": 10,
    "trees": 10,
    "mlp_epochs": 2,
    "cnn_epochs": 2,
    "epochs": 2,
    "capped_epochs": 2,
    "capped_plain_epochs": 2,
}
