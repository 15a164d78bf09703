"""Open a run folder and run its model on ONNX Runtime, block by block."""

import json
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from shared import run_config
from shared.audio.windows import Window, Windows
from shared.errors import InputError
from shared.files import expanded

Outputs = dict[str, np.ndarray]
Kinds = Mapping[str, tuple[str, ...]]  # the kinds of model that will do, and what each needs in its config.json

FORMAT_VERSION = 3
BLOCK_FRAMES = 512
_WORKERS = 2  # blocks at a time: faster than two threads on one block, and more would cost memory
_MOST_THREADS = 4  # on one block, beyond which it gains nothing
_WINDOWS_WORTH_SHARING = 3
_STORED_EDGE = 4  # frames of silence around a recording, without which a stored run hears no attack at its start
_FATAL_ERRORS_ONLY = 4  # ONNX Runtime's log level


class Model:
    """A run's ``model.onnx`` or ``live.onnx``, with ``config.json``. Opening one executes no code from the folder."""

    def __init__(self, folder: Path, config: dict[str, Any], *, live: bool = False) -> None:
        self.folder = folder
        self.config = config
        self.kind: str = config["model"]
        self.cores = 1 if live else _cores()
        with _opening(folder):
            # From bytes, so that the graph cannot name other files to be read as its weights.
            self._graph = (folder / ("live.onnx" if live else "model.onnx")).read_bytes()
            self._session = _session(self._graph, threads=self.cores)
        self._input = self._session.get_inputs()[0].name
        self._output_shapes = {output.name: output.shape for output in self._session.get_outputs()}

    @property
    def rate(self) -> int:
        return self.config["rate"]

    @property
    def frame_rate(self) -> float:
        return self.rate / self.config["hop"]

    @property
    def fingerprint(self) -> int:
        """Changes with the weights and the settings."""
        return zlib.crc32(self._graph, zlib.crc32(json.dumps(self.config).encode()))

    def gives(self, output: str) -> bool:
        return output in self._output_shapes

    def settings[T](self, name: str, kind: Callable[..., T]) -> T:
        """A section of ``config.json``, as a dataclass."""
        try:
            return kind(**self.config.get(name, {}))
        except (TypeError, ValueError) as error:
            raise InputError(f'{self.folder / "config.json"}: "{name}" cannot be used ({error})') from error

    def check_labels(self, output: str, extra: int = 0) -> None:
        """Refuse labels that are not as many as the columns of that output, less ``extra``."""
        columns = self._output_shapes[output][-1]
        if isinstance(columns, int) and len(set(self.config["labels"])) + extra != columns:
            raise InputError(f'{self.folder / "config.json"}: "labels" must be {columns - extra} different names')

    def predict(self, batch: np.ndarray | Mapping[str, np.ndarray], session: Any = None) -> Outputs:
        """The graph's outputs by name, for a float32 batch of its one input, or of each by name."""
        inputs = batch if isinstance(batch, Mapping) else {self._input: batch}
        values = (session or self._session).run(None, inputs)
        return dict(zip(self._output_shapes, values, strict=True))

    def run(self, waveform: np.ndarray, session: Any = None) -> Outputs:
        """The outputs for one waveform, shape (samples,), without their batch axis."""
        return {name: value[0] for name, value in self.predict(waveform[None], session).items()}

    def windows(self, *, least: int, most: int) -> Windows:
        """What cuts one recording for this model, into windows that keep from ``least`` to ``most`` frames."""
        edge = self.config.get("edge", _STORED_EDGE)
        return Windows(hop=self.config["hop"], context=self.config["context"], edge=edge, least=least, most=most)

    def frames(
        self,
        samples: Iterable[np.ndarray],
        *,
        block_frames: int = BLOCK_FRAMES,
        run: Callable[[np.ndarray], Outputs] | None = None,
    ) -> Iterator[Outputs]:
        """The outputs for a recording, a block of frames at a time.

        Args:
            samples: Blocks of any size, shape (samples,), at the model's rate.
            block_frames: How many frames each block of outputs has, but for the last.
            run: Takes the place of `run` for a model whose front end is outside its graph.
        """

        def outputs(window: Window, session: Any = None) -> Outputs:
            found = run(window.waveform) if run else self.run(window.waveform, session)
            return {name: value[window.kept] for name, value in found.items()}

        later = self.windows(least=block_frames, most=block_frames).over(samples)
        first = list(islice(later, _WINDOWS_WORTH_SHARING))
        windows = chain(first, later)
        if len(first) < _WINDOWS_WORTH_SHARING or self.cores == 1:
            yield from map(outputs, windows)
            return
        with ThreadPoolExecutor(_WORKERS) as pool:
            running: deque[Future[Outputs]] = deque()
            for window in windows:
                running.append(pool.submit(outputs, window, self._shared_session))
                if len(running) > _WORKERS:
                    yield running.popleft().result()
            yield from (future.result() for future in running)

    @cached_property
    def _shared_session(self) -> Any:
        return _session(self._graph, threads=self.cores // _WORKERS)


def _cores() -> int:
    """Those that this process may use. joblib and Dask give each of their workers its share in OMP_NUM_THREADS."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(allowed, max(1, int(share))) if share.isdecimal() else allowed


def _session(graph: bytes, *, threads: int) -> Any:
    import onnxruntime  # here, so that --help does not wait for it

    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ERRORS_ONLY
    options.enable_mem_pattern = False  # it saves no time here, and doubles the memory
    options.intra_op_num_threads = min(threads, _MOST_THREADS)
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def load(folder: str | os.PathLike[str], *, kinds: Kinds, live: bool = False) -> Model:
    """The model in a run folder, which must be one of ``kinds``. It is read once, and again if the run changes."""
    config = expanded(folder) / "config.json"
    if not config.is_file():
        raise InputError(f"{folder}: not a finished run (it has no config.json)")
    return _cached(config.parent.absolute(), tuple(kinds.items()), live, config.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _cached(folder: Path, kinds: tuple[tuple[str, tuple[str, ...]], ...], live: bool, modified: int) -> Model:
    return Model(folder, _read_config(folder, dict(kinds), live), live=live)


def _read_config(folder: Path, kinds: Kinds, live: bool) -> dict[str, Any]:
    """With ``live``, the live stage's own values take the place of the others."""
    with _opening(folder):
        config = json.loads((folder / "config.json").read_bytes())
        version = int(config["format_version"])
        kind = str(config.get("model"))
        if live:
            config |= config.get("live", {})
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder}: has format version {version}; this tonesense reads up to {FORMAT_VERSION}. Upgrade it"
        )
    if kind not in kinds:
        raise InputError(f"{folder}: holds a {kind} model, not {' or '.join(kinds)}")
    if live and "live" not in config:
        raise InputError(f"{folder}: was trained before live listening, and has no network for it. Train it again")
    fault = run_config.fault(config, kinds[kind])
    if fault:
        raise InputError(f"{folder / 'config.json'}: {fault}")
    return config


@contextmanager
def _opening(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no narrower base class
        raise InputError(f"{folder}: cannot be opened as a run ({type(error).__name__}: {error})") from error
