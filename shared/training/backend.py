"""Keras and TensorFlow, set up once. Training code imports them from here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow leaves oneDNN off on many CPUs. With it the convolutions here train 1.7 times as fast.
# A batch of one is the exception: on AVX2 it takes a hundred times as long as a batch of two.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
# On a GPU, JAX would otherwise round float32 products to 10 bits, which is too few for a spectrogram.
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")


@contextmanager
def _without_notices() -> Iterator[None]:
    """TensorFlow's C++ writes to standard error as it loads, before it has read the level that is set above."""
    standard_error = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


with _without_notices():
    import keras
    import lazy_loader
    from keras import layers, ops

tf = lazy_loader.load("tensorflow")  # so that the networks can also be trained with KERAS_BACKEND=jax alone
ON_TENSORFLOW = keras.backend.backend() == "tensorflow"

__all__ = ["ON_TENSORFLOW", "keras", "layers", "ops", "tf"]
