"""The rhythm network: convolutions and attention along the strikes, then a few convolutions along the notes."""

from typing import Any

from piano_notes.notation import answers
from shared.training.backend import keras, layers, ops

STRIKE_CHANNELS = 128
NOTE_CHANNELS = 64
# Each group of convolutions is followed by attention, through which a passage's bars can be compared.
STRIKE_DILATIONS = ((1, 2, 4, 8), (1, 3, 6, 12), (1, 2, 4))
NOTE_DILATIONS = (1, 2)
HEADS = 4
_TAPS = 3
_BRANCH_GAIN = 0.25  # of the variance with which a branch starts
_HEAD_GAIN = 0.01
_NEVER = 1e4  # taken from a padding strike's attention logit


@keras.saving.register_keras_serializable("tonesense")
class Neighbours(layers.Layer):
    """Put beside each row of (batch, rows, channels) those a ``dilation`` before and after it.

    A dense layer on this is a convolution, whose kernel is a matrix, as `keras.optimizers.Muon` needs.
    """

    def __init__(self, dilation: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dilation = dilation

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "dilation": self.dilation}

    def compute_output_shape(self, shape: Any) -> Any:
        return *shape[:2], _TAPS * shape[2]

    def call(self, x: Any) -> Any:
        padded = ops.pad(x, ((0, 0), (self.dilation, self.dilation), (0, 0)))
        return ops.concatenate([padded[:, : -2 * self.dilation], x, padded[:, 2 * self.dilation :]], axis=-1)


@keras.saving.register_keras_serializable("tonesense")
class Attend(layers.Layer):
    """Attention between all rows that are ``present``, from their queries, keys and values side by side."""

    def compute_output_shape(self, x_shape: Any) -> Any:
        return *x_shape[:2], x_shape[2] // 3

    def call(self, x: Any, present: Any) -> Any:
        batch, rows, channels = ops.shape(x)
        size = channels // 3 // HEADS
        by_head = ops.transpose(ops.reshape(x, (batch, rows, 3 * HEADS, size)), (0, 2, 1, 3))
        queries, keys, values = ops.split(by_head, 3, axis=1)
        logits = ops.matmul(queries * size**-0.5, ops.transpose(keys, (0, 1, 3, 2)))
        absent = ops.reshape(1 - present, (batch, 1, 1, rows))
        mixed = ops.matmul(ops.softmax(logits - _NEVER * absent), values)
        return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (batch, rows, HEADS * size))


@keras.saving.register_keras_serializable("tonesense")
class OfStrike(layers.Layer):
    """Give each note the row of its strike."""

    def compute_output_shape(self, x_shape: Any, strike_shape: Any) -> Any:
        return *strike_shape, x_shape[2]

    def call(self, x: Any, strike: Any) -> Any:
        batch, strikes, channels = ops.shape(x)
        rows = ops.cast(strike, "int32") + strikes * ops.arange(batch)[:, None]
        return ops.take(ops.reshape(x, (-1, channels)), rows, axis=0)


@keras.saving.register_keras_serializable("tonesense")
class Normalise(layers.Layer):
    """Bring each row to a mean square of 1, or to 0 where it is not ``present``."""

    def call(self, x: Any, present: Any) -> Any:
        return x * (present * ops.rsqrt(ops.mean(ops.square(x), axis=-1, keepdims=True) + keras.config.epsilon()))


def network(strike_features: int, note_features: int) -> keras.Model:
    """From `piano_notes.notation.features` to logits ``by_strike`` and ``by_note``. Padding is all zeros."""
    strikes = keras.Input((None, strike_features), name="strikes")
    notes = keras.Input((None, note_features), name="notes")
    strike = keras.Input((None,), name="strike")

    present = _present(strikes)
    x = layers.Dense(STRIKE_CHANNELS)(strikes)
    for dilations in STRIKE_DILATIONS:
        for dilation in dilations:
            x = x + _convolution(x, present, dilation)
        if dilations != STRIKE_DILATIONS[-1]:
            attended = Attend()(layers.Dense(3 * STRIKE_CHANNELS // 2)(Normalise()(x, present)), present)
            x = x + _dense(STRIKE_CHANNELS, _BRANCH_GAIN)(attended)
    x = Normalise()(x, present)
    by_strike = _dense(sum(answers.BY_STRIKE.values()), _HEAD_GAIN, "strike_head")(x)

    present = _present(notes)
    x = layers.Dense(NOTE_CHANNELS)(notes) + OfStrike()(layers.Dense(NOTE_CHANNELS)(x), strike)
    for dilation in NOTE_DILATIONS:
        x = x + _convolution(x, present, dilation, widening=2)
    by_note = _dense(sum(answers.BY_NOTE.values()), _HEAD_GAIN, "note_head")(Normalise()(x, present))
    inputs = {"strikes": strikes, "notes": notes, "strike": strike}
    return keras.Model(inputs, {"by_strike": by_strike, "by_note": by_note}, name="rhythm")


def _present(features: Any) -> Any:
    """1 for a real row, which always has a feature of 1 or more."""
    return ops.minimum(ops.max(features, axis=-1, keepdims=True), 1)


def _dense(units: int, gain: float, name: str | None = None) -> layers.Dense:
    return layers.Dense(units, kernel_initializer=keras.initializers.VarianceScaling(gain), name=name)


def _convolution(x: Any, present: Any, dilation: int, widening: int = 1) -> Any:
    channels = x.shape[-1]
    hidden = layers.Dense(widening * channels, activation="relu")(Neighbours(dilation)(Normalise()(x, present)))
    return _dense(channels, _BRANCH_GAIN)(hidden)
