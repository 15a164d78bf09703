"""Turn a trained model into a finished run folder."""

import json
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from matplotlib.figure import Figure

from shared.files import write_json
from shared.runtime import FORMAT_VERSION
from shared.training import figures
from shared.training.backend import ON_TENSORFLOW, keras, tf
from shared.training.runs import History

_OPSET = 17
_LARGE_WEIGHT = 1_000_000  # values
_SPARSE_FROM = 10_000  # values
_SPARSE_BELOW = 0.1  # the share of them that are not 0
Quantizer = Callable[[onnx.ModelProto], onnx.ModelProto]


def can_export(run: Path) -> bool:
    """Only TensorFlow can. Another backend leaves its checkpoint for that."""
    if not ON_TENSORFLOW:
        print(f"{run}: is trained. To export it, repeat the command without KERAS_BACKEND", file=sys.stderr)
    return ON_TENSORFLOW


def finish(
    run: Path,
    model: keras.Model,
    config: dict[str, Any],
    history: History,
    *,
    results: Mapping[str, Any] | None = None,
    pictures: Mapping[str, Figure] | None = None,
    class_names: Sequence[str] = (),
    quantize: Quantizer | None = None,
) -> None:
    """`save` and `report`, with the loss curve among the pictures, and by default the last epoch's metrics."""
    save(run, model, class_names=class_names, quantize=quantize)
    pictures = {"loss": figures.training_curve(history, "loss"), **(pictures or {})}
    report(run, config, {"weights": model.count_params(), **(results or history[-1])}, pictures)


def save(run: Path, model: keras.Model, *, class_names: Sequence[str] = (), quantize: Quantizer | None = None) -> None:
    """The model in its three forms, of which ``quantize`` changes that for ONNX Runtime."""
    model.save(run / "model.keras")
    save_saved_model(model, run / "saved_model", class_names=class_names)
    save_onnx(model, run / "model.onnx", quantize)


def report(run: Path, config: dict[str, Any], results: dict[str, Any], pictures: Mapping[str, Figure]) -> None:
    """Save a run's figures and metrics. ``config.json`` comes last and marks the run finished."""
    (run / "figures").mkdir(exist_ok=True)
    for name, figure in pictures.items():
        figure.savefig(run / "figures" / f"{name}.png")
    write_json(run / "metrics.json", results)
    write_json(run / "config.json", {"format_version": FORMAT_VERSION, **config})
    shutil.rmtree(run / "checkpoint")


def add_saved_model(run: Path) -> None:
    """From the run's ``model.keras``."""
    labels = json.loads((run / "config.json").read_bytes()).get("labels", ())
    save_saved_model(keras.saving.load_model(run / "model.keras"), run / "saved_model", class_names=labels)


def save_saved_model(model: keras.Model, folder: Path, *, class_names: Sequence[str] = ()) -> None:
    """Its ``serve`` takes the model's input and returns its outputs, with ``class_names`` if there are any."""

    def serve(*batch: Any) -> dict[str, Any]:
        outputs = dict(_call(model, batch))
        if class_names:
            outputs["class_names"] = tf.constant(class_names)
        return outputs

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", serve, _signature(model))
    archive.write_out(str(folder), verbose=False)


def save_onnx(model: keras.Model, path: Path, quantize: Quantizer | None = None) -> None:
    """For ONNX Runtime, with any batch size and length that the model takes."""
    import tf2onnx  # not at the top, where it would load TensorFlow before `backend` has set it up

    # Some weights pass through the converter as inputs. It copies large ones dozens of times, and it would store the
    # matrices that interval embeddings expand to.
    large = {
        f"weight_{i}": weight
        for i, weight in enumerate(model.weights)
        if np.prod(weight.shape) > _LARGE_WEIGHT or weight.name == "interval_embedding"
    }

    input_count = len(model.inputs)

    def call(*arguments: Any) -> Any:
        with keras.StatelessScope(list(zip(large.values(), arguments[input_count:], strict=True))):
            return _call(model, arguments[:input_count])

    signature = _signature(model) + [tf.TensorSpec(weight.shape, name=name) for name, weight in large.items()]
    graph, _ = tf2onnx.convert.from_function(tf.function(call, autograph=False), signature, opset=_OPSET)
    del graph.graph.input[input_count:]
    graph.graph.initializer.extend(onnx.numpy_helper.from_array(weight.numpy(), name) for name, weight in large.items())
    onnx.checker.check_model(graph)  # the converter only logs an operation that it does not know
    graph = quantize(graph) if quantize else graph
    _make_sparse(graph.graph)
    onnx.save(graph, path)


def _make_sparse(graph: onnx.GraphProto) -> None:
    """Store filter banks, which are nearly all zeros, by their other values."""
    for tensor in list(graph.initializer):
        array = onnx.numpy_helper.to_array(tensor)
        places = np.flatnonzero(array)
        if array.size > _SPARSE_FROM and len(places) < _SPARSE_BELOW * array.size:
            values = onnx.numpy_helper.from_array(array.flat[places], tensor.name)
            indices = onnx.numpy_helper.from_array(places)
            graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, array.shape))
            graph.initializer.remove(tensor)


def _signature(model: keras.Model) -> list[tf.TensorSpec]:
    return [tf.TensorSpec(tensor.shape, name=tensor.name) for tensor in model.inputs]


def _call(model: keras.Model, inputs: Sequence[Any]) -> Any:
    """``inputs`` are in the order of `_signature`."""
    return model(keras.tree.pack_sequence_as(model.input, list(inputs)))
