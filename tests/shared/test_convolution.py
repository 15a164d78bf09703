import numpy as np
import pytest

from shared.training.backend import ops, tf
from shared.training.convolution import convolve


@pytest.mark.parametrize(
    ("taps", "dilation", "padding", "margins"),
    [
        ((1, 1), (1, 1), (0, 0), (0, 0)),
        ((3, 1), (2, 1), (4, 0), (0, 0)),
        ((1, 4), (1, 3), (0, 0), (5, 2)),
        ((2, 3), (3, 2), (1, 2), (0, 1)),
    ],
)
def test_training_has_the_values_and_gradients_of_keras_own_convolution(taps, dilation, padding, margins):
    rng = np.random.default_rng(0)
    x = tf.constant(rng.normal(size=(2, 9, 11, 3)), "float32")
    kernel = tf.constant(rng.normal(size=(*taps, 3, 5)), "float32")

    def with_gradients(convolution):
        with tf.GradientTape() as tape:
            tape.watch([x, kernel])
            output = convolution()
            loss = tf.reduce_sum(tf.sin(output))
        return output, *tape.gradient(loss, [x, kernel])

    ours = with_gradients(lambda: convolve(x, kernel, dilation, True, padding=padding, margins=margins))
    known = with_gradients(
        lambda: ops.conv(ops.pad(x, [(0, 0), padding, margins, (0, 0)]), kernel, dilation_rate=dilation)
    )
    for found, wanted in zip(ours, known, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)
