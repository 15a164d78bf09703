"""What CNN3 is measured against, by frame and by note: the forest with shifts, and a forest on MFCCs."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from iowa_instruments.thesis import analysis, baselines, cqt, error_figures
from iowa_instruments.thesis.dataset import Dataset, with_shifts
from iowa_instruments.thesis.experiments import Settings
from shared.training import export, runs


def train(
    dataset: Dataset, settings: Settings, run: Path, *, mfcc: bool = False, shifts: bool = True
) -> dict[str, Any]:
    """Fit, test and draw. Shifts apply to CQT frames alone. The forest is not saved; the same seed fits it again."""
    shifts = shifts and not mfcc
    described = {**asdict(settings), "features": "mfcc" if mfcc else "cqt", "shifts": shifts}
    runs.begin(run, described)
    if mfcc:
        dataset = dataset.mfcc()
    training = dataset.frames("train")
    if shifts:
        training = with_shifts(training)
    # A note's frames are so alike that a tree needs no more of them than it has without shifts.
    forest = baselines.forest(settings, share=1 / len(cqt.SHIFTS) if shifts else None)
    forest.fit(training.x, training.instrument)
    results = {"settings": described, **analysis.assess(forest.predict_proba, dataset)}
    export.report(run, {"model": "forest"}, results, error_figures.all_of(results, forest.predict_proba, dataset))
    return results
