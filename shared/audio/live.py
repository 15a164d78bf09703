"""Samples that arrive in their own time."""

import numpy as np

from shared.audio import arrays
from shared.audio.channels import Mixer
from shared.errors import InputError

_STEPS_PER_SECOND = 100  # in which channels are mixed, so that the caller's blocks cannot change the mix
_NOTHING = np.zeros(0, np.float32)


class LiveInput:
    """Brings blocks at ``sample_rate`` to mono float32 at ``rate``, both in Hz.

    It resamples with FFmpeg, since soxr holds back 40 ms.
    """

    def __init__(self, sample_rate: float, *, rate: int) -> None:
        import av  # here, so that --help does not wait for FFmpeg

        arrays.check_rate("live sound", arrays.stated_rate(sample_rate))
        self._sample_rate = round(sample_rate)
        self._new_frame = av.AudioFrame.from_ndarray
        self._resampler = av.AudioResampler("flt", "mono", rate)
        self._mixer = Mixer()
        self._waiting: np.ndarray | None = None  # (channels, less than a step)

    def push(self, samples: np.ndarray) -> np.ndarray:
        """Take (samples,) or (samples, channels), and give what is ready, shape (samples,)."""
        samples = np.asarray(samples)
        arrays.check_type(samples)
        block = arrays.as_float(np.atleast_2d(samples.T))
        if not block.size:
            return _NOTHING
        arrays.check_samples("array", block)
        if self._waiting is not None:
            if len(block) != len(self._waiting):
                raise InputError(f"array: has {len(block)} channels, and the blocks before it had {len(self._waiting)}")
            block = np.hstack([self._waiting, block])
        channels, length = block.shape
        step = self._sample_rate // _STEPS_PER_SECOND if channels > 1 else length
        *steps, self._waiting = np.split(block, range(step, length + 1, step), axis=1)
        return self._resample(steps)

    def finish(self) -> np.ndarray:
        """The samples that were still held back."""
        steps = [self._waiting] if self._waiting is not None and self._waiting.size else []
        last = self._resample(steps)
        return np.concatenate([last, *(frame.to_ndarray()[0] for frame in self._resampler.resample(None))])

    def _resample(self, steps: list[np.ndarray]) -> np.ndarray:
        if not steps:
            return _NOTHING
        mono = np.concatenate([self._mixer.mix(step) for step in steps])
        frame = self._new_frame(mono[None], "flt", "mono")
        frame.sample_rate = self._sample_rate
        return np.concatenate([_NOTHING, *(ready.to_ndarray()[0] for ready in self._resampler.resample(frame))])
