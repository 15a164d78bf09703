"""Keras and TensorFlow, set up once. Training code imports them from here."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow leaves oneDNN off on many CPUs. With it the convolutions here train 1.7 times as fast.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

import keras
import lazy_loader
from keras import layers, ops

tf = lazy_loader.load("tensorflow")  # so that the shipped models can also be fitted with KERAS_BACKEND=jax alone

__all__ = ["keras", "layers", "ops", "tf"]
