"""The thesis's networks. Each takes frames, shape (batch, bins).

With ``classes`` a network gives that many probabilities, and without them it regresses the MIDI pitch.
"""

from typing import Any

from iowa_instruments.thesis.cqt import BINS
from iowa_instruments.thesis.experiments import BATCH, Configuration
from iowa_instruments.thesis.fast_layers import ByteDropout, FusedBatchNorm, LongConv1D
from shared.training.backend import keras, layers, ops

# CNN3, from section 4.5. Each convolution has its number of filters and its dropout.
INPUT_NOISE = 0.01
INPUT_DROPOUT = 0.1
TAPS = 12
CONVOLUTIONS = ((8, 0.2), (16, 0.3), (32, 0.4), (64, 0.5))
DENSE_UNITS = 92  # not in our copy of the thesis, which has under 76,000 weights in all
DENSE_DROPOUTS = (0.5, 0.6, 0.7)

# A pitch network's output starts from the middle of the notes' range, in units of about their spread.
_MIDDLE_PITCH = 56
_PITCH_SPREAD = 16

_LOG_FLOOR = 0.003  # 50 dB under a bin's usual spread
_LOG_SPREAD = 3


@keras.saving.register_keras_serializable("tonesense")
class Logarithm(layers.Layer):
    """Of magnitudes, so that weak harmonics count beside strong ones. The thesis has no such layer."""

    def call(self, magnitudes: Any) -> Any:
        return ops.log(1 + magnitudes / _LOG_FLOOR) / _LOG_SPREAD


def mlp(bins: int, widths: tuple[int, ...], classes: int | None) -> keras.Model:
    """Section 4.3.1's networks 1 and 2."""
    hidden = [layers.Dense(width, activation="relu") for width in widths]
    return keras.Sequential([keras.Input((bins,), name="frames"), *hidden, *_output(classes)], name="mlp")


def cnn(bins: int, classes: int | None) -> keras.Model:
    """CNN1 on relative frames, and CNN2 on absolute ones."""
    stack = [
        keras.Input((bins,), name="frames"),
        layers.Reshape((bins, 1)),
        layers.Conv1D(filters=100, kernel_size=5, activation="relu"),
        LongConv1D(filters=100, kernel_size=20, activation="relu"),
        layers.Flatten(),
        layers.Dense(units=100, activation="relu"),
    ]
    return keras.Sequential([*stack, *_output(classes)], name="cnn")


def cnn3(configuration: Configuration, classes: int) -> keras.Model:
    """Table 4.2. With L2 in place of dropout, every layer is half as wide."""
    narrowing = 2 if configuration.l2 else 1
    # The penalty stands beside a batch's summed loss, and Keras takes the mean.
    penalty = keras.regularizers.L2(configuration.l2 / BATCH) if configuration.l2 else None
    network = keras.Sequential([keras.Input((BINS,), name="frames"), layers.Reshape((BINS, 1))], name="cnn3")

    def add_dropout(rate: float) -> None:
        if configuration.dropout:
            network.add(ByteDropout(rate))

    if configuration.noise:
        network.add(layers.GaussianNoise(INPUT_NOISE))
    if configuration.logarithm:  # in which a dropped bin would be a deep notch, unlike anything in testing
        network.add(Logarithm())
    else:
        add_dropout(INPUT_DROPOUT)
    for filters, rate in CONVOLUTIONS:
        has_bias = not configuration.batch_norm  # which would take it away again
        network.add(layers.Conv1D(filters // narrowing, TAPS, use_bias=has_bias, kernel_regularizer=penalty))
        if configuration.batch_norm:
            network.add(FusedBatchNorm())
        network.add(layers.ReLU())
        network.add(layers.MaxPooling1D(padding="same"))
        add_dropout(rate)
    network.add(layers.Flatten())
    for rate in DENSE_DROPOUTS:
        network.add(layers.Dense(DENSE_UNITS // narrowing, activation="relu", kernel_regularizer=penalty))
        add_dropout(rate)
    network.add(layers.Dense(classes, activation="softmax", kernel_regularizer=penalty))
    return network


def _output(classes: int | None) -> list[layers.Layer]:
    if classes:
        return [layers.Dense(classes, activation="softmax")]
    return [layers.Dense(1), layers.Rescaling(_PITCH_SPREAD, offset=_MIDDLE_PITCH)]
