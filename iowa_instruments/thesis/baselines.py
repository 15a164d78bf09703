"""The scikit-learn models, with their default settings unless stated (sections 4.3.1 and 4.3.2)."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import BayesianRidge, LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from iowa_instruments.thesis.dataset import LABELS, Frames
from iowa_instruments.thesis.experiments import Settings


def forest(settings: Settings, *, share: float | None = None) -> RandomForestClassifier:
    """``share`` of the frames is drawn for each tree, where it is given."""
    return RandomForestClassifier(settings.trees, max_samples=share, random_state=settings.seed, n_jobs=-1)


def classifiers(settings: Settings) -> dict[str, Any]:
    """For the instrument, by name, not yet fitted."""
    return {
        "5-nn": KNeighborsClassifier(n_neighbors=5),
        "logistic": OneVsRestClassifier(LogisticRegression(solver="newton-cholesky")),
        "naive-bayes": GaussianNB(),
        "forest": forest(settings),
    }


def regressors(settings: Settings) -> dict[str, Any]:
    """For the pitch, likewise."""
    return {
        "5-nn": KNeighborsRegressor(n_neighbors=5),
        "linear": LinearRegression(),
        "bayesian-ridge": BayesianRidge(),
        # Trying every bin at each split, the default, takes over ten times as long.
        "forest": RandomForestRegressor(settings.trees, max_features="sqrt", random_state=settings.seed, n_jobs=-1),
    }


def profiles(name: str, model: Any, frames: Frames) -> dict[str, dict[str, list[float]]]:
    """What a fitted classifier makes of each bin, as a ``mean`` and a standard ``deviation``."""
    if name == "forest":  # over its trees (Figures 5.2 and 5.4)
        return {"importances": _spread(np.array([tree.feature_importances_ for tree in model.estimators_]))}
    if name == "logistic":  # over the instruments (Figure 5.3)
        weights = np.abs([each.coef_[0] for each in model.estimators_])
        return {"weights": _spread(weights), "scaled_weights": _spread(weights * frames.x.mean(axis=0))}
    if name == "naive-bayes":  # Figure 6.2
        clarinet = LABELS.index("BbClarinet")
        return {"clarinet": _profile(model.theta_[clarinet], np.sqrt(model.var_[clarinet]))}
    return {}


def _spread(rows: np.ndarray) -> dict[str, list[float]]:
    return _profile(rows.mean(axis=0), rows.std(axis=0))


def _profile(mean: np.ndarray, deviation: np.ndarray) -> dict[str, list[float]]:
    return {"mean": mean.astype(float).round(5).tolist(), "deviation": deviation.astype(float).round(5).tolist()}
