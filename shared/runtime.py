"""Open a run folder and run its model on ONNX Runtime, block by block."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from shared.errors import InputError

Outputs = dict[str, np.ndarray]

FORMAT_VERSION = 1
BLOCK_FRAMES = 512
_WORKERS = 2  # blocks at a time: nearly twice as fast as two threads on one block, and more would cost memory
_EDGE_FRAMES = 4  # of silence around a recording, so that a note on its first sample has an attack


class Model:
    """A run's ``model.onnx`` with its ``config.json``. Opening one executes no code from the folder."""

    def __init__(self, folder: Path, kinds: tuple[str, ...]) -> None:
        try:
            self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
            version, self.kind = int(self.config["format_version"]), str(self.config.get("model"))
            if version <= FORMAT_VERSION and self.kind in kinds:
                self.rate = int(self.config["rate"])
                options = onnxruntime.SessionOptions()
                options.log_severity_level = 4
                options.enable_mem_pattern = False  # it saves no time here, and doubles the memory
                options.intra_op_num_threads = max(1, min(4, (os.cpu_count() or 1) // _WORKERS))
                graph = (folder / "model.onnx").read_bytes()
                self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            raise InputError(f"{folder}: cannot be opened as a run ({type(error).__name__}: {error})") from error
        if version > FORMAT_VERSION:
            raise InputError(
                f"{folder}: has format version {version}; this tonesense reads up to {FORMAT_VERSION}. Upgrade it"
            )
        if self.kind not in kinds:
            raise InputError(f"{folder}: holds a {self.kind} model, not {' or '.join(kinds)}")
        self.input = self.session.get_inputs()[0].name
        self.outputs = [output.name for output in self.session.get_outputs()]

    @property
    def frame_rate(self) -> float:
        return self.rate / self.config["hop"]

    def predict(self, batch: np.ndarray) -> Outputs:
        return dict(zip(self.outputs, self.session.run(None, {self.input: batch}), strict=True))

    def run(self, waveform: np.ndarray) -> Outputs:
        """The outputs for one waveform, shape (samples,), without their batch axis."""
        return {name: value[0] for name, value in self.predict(waveform[None]).items()}

    def frames(
        self,
        samples: Iterable[np.ndarray],
        *,
        block_frames: int = BLOCK_FRAMES,
        run: Callable[[np.ndarray], Outputs] | None = None,
    ) -> Iterator[Outputs]:
        """The outputs for a stream of samples, a block of frames at a time.

        Blocks overlap by the model's whole context, so the result does not depend on where they fall.
        ``run`` takes the place of `run` for a model whose front end is outside its graph.
        """

        def outputs(waveform: np.ndarray, wanted: slice) -> Outputs:
            return {name: value[wanted] for name, value in (run or self.run)(waveform).items()}

        with ThreadPoolExecutor(_WORKERS) as pool:
            running: deque[Future[Outputs]] = deque()
            for window in self._windows(samples, block_frames):
                running.append(pool.submit(outputs, *window))
                if len(running) > _WORKERS:
                    yield running.popleft().result()
            yield from (future.result() for future in running)

    def _windows(self, samples: Iterable[np.ndarray], frames: int) -> Iterator[tuple[np.ndarray, slice]]:
        """Overlapping waveforms, each with the frames to keep from it."""
        hop, (before, after) = self.config["hop"], self.config["context"]
        edge = np.zeros(_EDGE_FRAMES * hop, np.float32)
        buffer, done = edge, _EDGE_FRAMES  # the buffer's first `done` frames are context alone
        for block in samples:
            buffer = np.concatenate([buffer, block])
            while len(buffer) >= (needed := (done + frames + after) * hop):
                yield buffer[:needed], slice(done, done + frames)
                spent = max(0, done + frames - before)
                buffer, done = buffer[spent * hop :], done + frames - spent
        buffer = np.pad(buffer, (0, -len(buffer) % hop))
        if len(buffer) // hop > done:
            yield np.concatenate([buffer, edge]), slice(done, len(buffer) // hop)


def load(folder: str | os.PathLike[str], *, kinds: tuple[str, ...]) -> Model:
    """The model in a run folder, which must be one of ``kinds``. It is read once, and again if the run changes."""
    config = Path(folder) / "config.json"
    if not config.is_file():
        raise InputError(f"{folder}: not a finished run (it has no config.json)")
    return _cached(Path(folder).absolute(), kinds, config.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _cached(folder: Path, kinds: tuple[str, ...], modified: int) -> Model:
    return Model(folder, kinds)
