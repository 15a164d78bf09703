"""The thesis's networks. Each takes a batch of frames."""

from typing import Any

from iowa_instruments.thesis.cqt import BINS
from iowa_instruments.thesis.experiments import BATCH, Configuration
from shared.backend import keras, layers, ops

FILTERS = (8, 16, 32, 64)
DENSE = 92  # not in our copy of the thesis, which has under 76,000 weights in all
INPUT_DROPOUT, CONV_DROPOUT, DENSE_DROPOUT = 0.1, (0.2, 0.3, 0.4, 0.5), (0.5, 0.6, 0.7)
NOISE = 0.01


def mlp(inputs: int, widths: tuple[int, ...], classes: int | None) -> keras.Model:
    """Section 4.3.1's networks 1 and 2. Without ``classes``, a network regresses the pitch."""
    hidden = [layers.Dense(width, activation="relu") for width in widths]
    return keras.Sequential([keras.Input((inputs,), name="frames"), *hidden, *_output(classes)], name="mlp")


def cnn(inputs: int, classes: int | None) -> keras.Model:
    """CNN1 on relative frames, and CNN2 on absolute ones."""
    stack = [
        keras.Input((inputs,), name="frames"),
        layers.Reshape((inputs, 1)),
        layers.Conv1D(100, 5, activation="relu"),
        LongConv1D(100, 20, activation="relu"),
        layers.Flatten(),
        layers.Dense(100, activation="relu"),
    ]
    return keras.Sequential([*stack, *_output(classes)], name="cnn")


def cnn3(configuration: Configuration, classes: int) -> keras.Model:
    """Table 4.2, ending in probabilities. With L2 in place of dropout, every layer is half as wide."""
    narrow = 2 if configuration.l2 else 1
    # The penalty stands beside a batch's summed loss, and Keras takes the mean.
    penalty = {"kernel_regularizer": keras.regularizers.L2(configuration.l2 / BATCH)} if configuration.l2 else {}

    def dropout(rate: float) -> list[layers.Layer]:
        return [layers.Dropout(rate)] if configuration.dropout else []

    stack = [keras.Input((BINS,), name="frames"), layers.Reshape((BINS, 1))]
    stack += [layers.GaussianNoise(NOISE)] if configuration.noise else []
    stack += dropout(INPUT_DROPOUT)
    for filters, rate in zip(FILTERS, CONV_DROPOUT, strict=True):
        stack += [layers.Conv1D(filters // narrow, 12, **penalty)]
        stack += [layers.BatchNormalization(momentum=0.9)] if configuration.batch_norm else []
        stack += [layers.ReLU(), layers.MaxPooling1D(padding="same"), *dropout(rate)]
    stack += [layers.Flatten()]
    for rate in DENSE_DROPOUT:
        stack += [layers.Dense(DENSE // narrow, activation="relu", **penalty), *dropout(rate)]
    return keras.Sequential([*stack, layers.Dense(classes, activation="softmax", **penalty)], name="cnn3")


@keras.saving.register_keras_serializable("tonesense")
class LongConv1D(layers.Conv1D):
    """A Conv1D computed in two halves. On AVX2, oneDNN takes 250 times as long over the gradient of all 20 taps."""

    def call(self, x: Any) -> Any:
        half = self.kernel_size[0] // 2
        halves = ops.conv(x[:, :-half], self.kernel[:half]), ops.conv(x[:, half:], self.kernel[half:])
        return self.activation(halves[0] + halves[1] + self.bias)


def _output(classes: int | None) -> list[layers.Layer]:
    if classes:
        return [layers.Dense(classes, activation="softmax")]
    return [layers.Dense(1), layers.Rescaling(16, offset=56)]  # a MIDI number, starting from the middle of the range
