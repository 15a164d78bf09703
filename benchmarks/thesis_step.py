"""Time a training step of the thesis's network at each precision and with each optimiser."""

import statistics
import timeit
from dataclasses import replace
from functools import partial

import numpy as np

from piano_notes.thesis.experiments import EXPERIMENTS
from piano_notes.thesis.train import compiled

if __name__ == "__main__":
    experiment = EXPERIMENTS["chord"]
    images = np.random.default_rng(0).random((experiment.batch, 128, 128, 1), np.float32)
    for optimizer, precision in (("adam", "float32"), ("sgd", "float32"), ("adam", "mixed_bfloat16")):
        network = compiled(replace(experiment, optimizer=optimizer, precision=precision), steps=100)
        times = timeit.repeat(partial(network.train_on_batch, images, np.arange(experiment.batch)), number=1, repeat=4)
        print(
            f"{optimizer}, {precision}: {1000 * statistics.median(times[1:]) / experiment.batch:.0f} ms a clip",
            flush=True,
        )
