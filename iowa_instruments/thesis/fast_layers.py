"""Three Keras layers, computed in a way that trains faster on a CPU. They keep the plain layers' weights."""

import math
from typing import Any

from shared.training.backend import keras, layers, ops, tf

_BYTE_VALUES = 256


@keras.saving.register_keras_serializable("tonesense")
class ByteDropout(layers.Dropout):
    """Draws a random byte for each unit, a quarter of what Keras draws. The rate is thus rounded to a 256th."""

    def call(self, x: Any, training: bool = False) -> Any:
        if not training:
            return x
        shape = tf.shape(x)
        words_per_example = math.prod(x.shape[1:]) // tf.int32.size
        words = tf.random.stateless_uniform(
            (shape[0], words_per_example), self.seed_generator.next(), minval=None, maxval=None, dtype=tf.int32
        )
        draws = tf.reshape(tf.bitcast(words, tf.uint8), shape)
        dropped_values = round(self.rate * _BYTE_VALUES)
        kept = tf.cast(draws >= dropped_values, x.dtype)
        return x * (kept * (_BYTE_VALUES / (_BYTE_VALUES - dropped_values)))


@keras.saving.register_keras_serializable("tonesense")
class FusedBatchNorm(layers.BatchNormalization):
    """Trains in one TensorFlow operation, where Keras takes a dozen."""

    def call(self, x: Any, training: bool = False) -> Any:
        if not training:
            return super().call(x)
        image = tf.expand_dims(x, 1)
        normalised, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            image, self.gamma, self.beta, epsilon=self.epsilon
        )
        for moving, measured in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(self.momentum * moving + (1 - self.momentum) * measured)
        return tf.squeeze(normalised, 1)

    def measure(self, x: Any) -> None:
        """Take the statistics from ``x``, shape (frames, bins, channels)."""
        mean, variance = ops.moments(x, axes=(0, 1))
        self.moving_mean.assign(mean)
        self.moving_variance.assign(variance)


@keras.saving.register_keras_serializable("tonesense")
class LongConv1D(layers.Conv1D):
    """A Conv1D computed in two halves. On AVX2, oneDNN takes 250 times as long over the gradient of all 20 taps."""

    def call(self, x: Any) -> Any:
        half = self.kernel_size[0] // 2
        early = ops.conv(x[:, :-half], self.kernel[:half])
        late = ops.conv(x[:, half:], self.kernel[half:])
        return self.activation(early + late + self.bias)
