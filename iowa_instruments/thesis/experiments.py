"""The settings of the thesis's experiments (sections 4.3 to 4.5)."""

from dataclasses import dataclass

BATCH = 128
LOWEST, HIGHEST = 24, 87  # C1 and E flat 6, which the thesis numbers as piano keys 4 and 67
SHARES = {"train": 0.4, "validation": 0.1, "test": 0.5}


@dataclass(frozen=True)
class Configuration:
    """How CNN3 is kept from overfitting."""

    l2: float = 0.0
    dropout: bool = True
    noise: bool = False
    batch_norm: bool = False


CONFIGURATIONS = {
    "l2": Configuration(l2=0.3, dropout=False),
    "dropout": Configuration(),
    "noise": Configuration(noise=True),
    "batch-norm": Configuration(batch_norm=True),
    "all": Configuration(noise=True, batch_norm=True),
}
BEST = "batch-norm"  # with shifts, the thesis's best


@dataclass(frozen=True)
class Settings:
    """What every experiment needs. The seed draws the split, the frames and the first weights."""

    seed: int = 0
    notes_per_instrument: int | None = None  # all
    frames_per_note: int = 100
    trees: int = 500
    mlp_epochs: int = 30
    cnn_epochs: int = 3  # CNN1 and CNN2
    patience: int = 200
    epochs: int = 10_000  # CNN3 where the stopping rule is meant to end it
    capped_epochs: int = 50  # its other configurations


QUICK = {
    **{"notes_per_instrument": 4, "frames_per_note": 10, "trees": 10},
    **dict.fromkeys(("mlp_epochs", "cnn_epochs", "epochs", "capped_epochs"), 2),
}
