"""From several channels to one."""

import numpy as np

_AUDIBLE_OFFSET = 0.05  # beside a channel's standard deviation
_OPPOSED = -0.7  # the correlation with the loudest channel, below which another is inverted
_CANCELLED = 0.02  # the mix's power beside the channels' own, below which they cancel
_TELLING_SAMPLES = 4096  # a shorter block may cancel by chance


def dc_offset(samples: np.ndarray) -> np.ndarray:
    """Of (channels, samples): each channel's offset, shape (channels, 1), if it would click at the recording's ends."""
    mean = samples.mean(axis=1, keepdims=True, dtype=np.float64)
    is_audible = np.abs(mean) > _AUDIBLE_OFFSET * samples.std(axis=1, keepdims=True)
    return np.where(is_audible, mean, 0).astype(np.float32)


class Mixer:
    """Averages the channels of one recording, first inverting any that would cancel the loudest one."""

    def __init__(self) -> None:
        self._covariance = np.zeros(())  # of the channels so far
        self._signs = np.ones(1, np.float32)

    def mix(self, samples: np.ndarray) -> np.ndarray:
        """(channels, samples) to (samples,)."""
        if len(samples) == 1:
            return np.ascontiguousarray(samples[0])
        samples = np.ascontiguousarray(samples)
        centred = samples - samples.mean(axis=1, keepdims=True)
        # einsum, not matmul: BLAS threads would go on spinning against the model's.
        covariance = np.einsum("it,jt->ij", centred, centred).astype(np.float64)
        mixed_power = (covariance * np.outer(self._signs, self._signs)).sum()
        if samples.shape[1] > _TELLING_SAMPLES and mixed_power < _CANCELLED * covariance.trace():
            self._covariance = covariance  # the past is forgotten, as at a join of two takes
        else:
            self._covariance = self._covariance + covariance
        self._signs = _signs(self._covariance)
        return np.einsum("i,it->t", self._signs / len(samples), samples)


def _signs(covariance: np.ndarray) -> np.ndarray:
    power = np.diag(covariance)
    loudest = power.argmax()
    is_opposed = covariance[loudest] < _OPPOSED * np.sqrt(power * power[loudest])
    # The first channel keeps its sign, or the mix would flip whenever another became the loudest.
    return np.where(is_opposed == is_opposed[0], 1, -1).astype(np.float32)
