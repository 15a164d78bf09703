"""Make an exported graph compute in 8-bit integers, which is up to four times as fast."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

_ERRORS_ONLY = 3  # ONNX Runtime's log level
# Weights keep to 7 bits, since a CPU without VNNI adds pairs of products in 16.
_WEIGHTS = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}


def bounded_layers(graph: onnx.ModelProto, examples: Iterable[dict[str, np.ndarray]]) -> onnx.ModelProto:
    """Each convolution and sum that a `layers.Bounded` follows. ``examples`` are inputs, to measure the ranges on.

    The first of them, whose input is a spectrogram, is left as it is.
    """
    graph = _simplified(graph)
    _join_clips(graph.graph)
    graph = _simplified(graph)  # which drops the constants that are left over
    makers = {node.output[0]: node for node in graph.graph.node}
    pairs = [(makers[node.input[0]], node) for node in graph.graph.node if node.op_type == "Clip"]
    names = [node.name for maker, clip in pairs[1:] if maker.op_type in ("Conv", "Add") for node in (maker, clip)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        onnx.save(graph, path)
        quantization.quantize_static(
            path,
            path,
            _Examples(examples),
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=names,
            **_WEIGHTS,
        )
        return onnx.load(path)


def dense_layers(graph: onnx.ModelProto) -> onnx.ModelProto:
    """Each product with a matrix of weights. Its input's range is measured as it runs."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        onnx.save(_simplified(graph), path)
        quantization.quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], **_WEIGHTS)
        return onnx.load(path)


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, examples: Iterable[dict[str, np.ndarray]]) -> None:
        self._examples = iter(examples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._examples, None)


def _simplified(graph: onnx.ModelProto) -> onnx.ModelProto:
    """With constants folded, and biases moved into their convolutions."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.log_severity_level = _ERRORS_ONLY
        options.optimized_model_filepath = f"{folder}/model.onnx"
        onnxruntime.InferenceSession(graph.SerializeToString(), options, providers=["CPUExecutionProvider"])
        simplified = onnx.load(options.optimized_model_filepath)
    onnx.helper.set_model_props(simplified, {"onnx.quant.pre_process": "onnxruntime.quant"})  # as its own tool marks it
    return simplified


def _join_clips(graph: onnx.GraphProto) -> None:
    """The converter writes a clip as a minimum and a maximum, in which the quantizer does not know it."""
    makers = {node.output[0]: node for node in graph.node}
    constants = {tensor.name: tensor for tensor in graph.initializer}

    def scalar(name: str, new_name: str) -> str:
        graph.initializer.append(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(constants[name]).squeeze(), new_name)
        )
        return new_name

    for node in list(graph.node):
        before = makers.get(node.input[0]) if node.input else None
        if node.op_type == "Max" and before is not None and before.op_type == "Min":
            x = before.input[0]
            low = scalar(node.input[1], f"{node.name}/low")
            high = scalar(before.input[1], f"{node.name}/high")
            node.CopyFrom(onnx.helper.make_node("Clip", [x, low, high], node.output, node.name))
            graph.node.remove(before)
