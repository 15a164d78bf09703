"""The convolution behind `TimeConv` and `Combs`, in the form that is fastest for each use."""

from typing import Any

from shared.training.backend import ON_TENSORFLOW, ops, tf

type Pair = tuple[int, int]


def convolve(
    x: Any,
    kernel: Any,
    dilation: Pair,
    training: bool,
    *,
    padding: Pair = (0, 0),
    margins: Pair = (0, 0),
    stride: int = 1,
) -> Any:
    """Of (batch, frames, keys, channels). ``padding`` and ``stride`` are along time, ``margins`` along the keys."""
    zeros = [[0, 0], list(padding), list(margins), [0, 0]]
    if ON_TENSORFLOW and not training:
        # ops.conv dilates by reshaping, which exports as a slow graph.
        return tf.nn.conv2d(x, kernel, (stride, 1), zeros, dilations=dilation)
    if any(padding) or any(margins):
        x = ops.pad(x, zeros)
    if ON_TENSORFLOW and stride == 1:
        return _with_own_gradient(x, kernel, dilation)
    return ops.conv(x, kernel, (stride, 1), dilation_rate=dilation)


def _with_own_gradient(x: Any, kernel: Any, dilation: Pair) -> Any:
    """On a CPU with AVX2, TensorFlow's gradient of a kernel takes three times as long as these matrix products."""
    frame_offsets, key_offsets = (range(0, taps * gap, gap) for taps, gap in zip(kernel.shape, dilation, strict=False))
    reach = [[0, 0], [frame_offsets[-1]] * 2, [key_offsets[-1]] * 2, [0, 0]]
    inputs, units = kernel.shape[2:]

    def convolution(x: Any, kernel: Any) -> Any:
        def gradients(of_output: Any) -> tuple[Any, Any]:
            backwards = tf.transpose(tf.reverse(kernel, axis=(0, 1)), (0, 1, 3, 2))
            of_x = tf.nn.conv2d(of_output, backwards, 1, reach, dilations=dilation)
            _, frames, keys, _ = ops.shape(of_output)
            read = [tf.slice(x, (0, i, j, 0), (-1, frames, keys, -1)) for i in frame_offsets for j in key_offsets]
            rows = tf.reshape(of_output, (-1, units))
            by_tap = [tf.matmul(tf.reshape(part, (-1, inputs)), rows, transpose_a=True) for part in read]
            return of_x, tf.reshape(by_tap, kernel.shape)

        return tf.nn.conv2d(x, kernel, 1, "VALID", dilations=dilation), gradients

    return tf.custom_gradient(convolution)(x, kernel)
