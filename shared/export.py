"""Turn a trained model into a finished run folder."""

import shutil
from pathlib import Path
from typing import Any

import onnx
import tf2onnx

from shared import figures
from shared.backend import keras, tf
from shared.files import write_json
from shared.runtime import FORMAT_VERSION


def finish(run: Path, model: keras.Model, config: dict[str, Any], history: list[dict[str, float]]) -> None:
    """Save the model in three forms, its figures and metrics. ``config.json`` comes last and marks the run finished."""
    model.save(run / "model.keras")
    save_onnx(model, run / "model.onnx")
    save_saved_model(model, run / "saved_model")
    figures.training_curve(history, "loss").savefig(figures.folder(run) / "loss.png")
    write_json(run / "metrics.json", {"weights": model.count_params(), **history[-1]})
    write_json(run / "config.json", {"format_version": FORMAT_VERSION, **config})
    shutil.rmtree(run / "checkpoint")


def save_saved_model(model: keras.Model, folder: Path) -> None:
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", *_serving(model))
    archive.write_out(str(folder), verbose=False)


def save_onnx(model: keras.Model, path: Path) -> None:
    function, signature = _serving(model)
    graph, _ = tf2onnx.convert.from_function(tf.function(function), signature, opset=17)
    onnx.save(graph, path)


def _serving(model: keras.Model) -> tuple[Any, list[tf.TensorSpec]]:
    return lambda waveform: model(waveform, training=False), [tf.TensorSpec(model.input_shape, name="waveform")]
