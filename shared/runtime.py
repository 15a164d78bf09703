"""Open a run folder and run its model on ONNX Runtime, block by block."""

import json
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from shared import run_config
from shared.errors import InputError
from shared.files import expanded
from shared.windows import Windows

T = TypeVar("T")
Outputs = dict[str, np.ndarray]
Kinds = Mapping[str, tuple[str, ...]]  # the kinds of model that will do, and what each needs in its config.json

FORMAT_VERSION = 3
BLOCK_FRAMES = 512
_WORKERS = 2  # blocks at a time: faster than two threads on one block, and more would cost memory


class Model:
    """A run's ``model.onnx`` or ``live.onnx``, with ``config.json``. Opening one executes no code from the folder."""

    def __init__(self, folder: Path, kinds: Kinds, live: bool, config: dict[str, Any] | None = None) -> None:
        self.folder = folder
        self.cores = 1 if live else _cores()
        try:
            self.config: dict[str, Any] = config or json.loads((folder / "config.json").read_bytes())
            version, self.kind = int(self.config["format_version"]), str(self.config.get("model"))
            usable = version <= FORMAT_VERSION and self.kind in kinds and (not live or "live" in self.config)
            if usable:
                self.config |= self.config["live"] if live else {}
                # From bytes, so that the graph cannot name other files to be read as its weights.
                self.graph = (folder / ("live.onnx" if live else "model.onnx")).read_bytes()
                self.session = _session(self.graph, min(4, self.cores))
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            raise InputError(f"{folder}: cannot be opened as a run ({type(error).__name__}: {error})") from error
        if version > FORMAT_VERSION:
            raise InputError(
                f"{folder}: has format version {version}; this tonesense reads up to {FORMAT_VERSION}. Upgrade it"
            )
        if self.kind not in kinds:
            raise InputError(f"{folder}: holds a {self.kind} model, not {' or '.join(kinds)}")
        if not usable:
            raise InputError(f"{folder}: was trained before live listening, and has no network for it. Train it again")
        if fault := run_config.fault(self.config, kinds[self.kind]):
            raise InputError(f"{folder / 'config.json'}: {fault}")
        self.rate = self.config["rate"]
        self.input = self.session.get_inputs()[0].name
        self.outputs = [output.name for output in self.session.get_outputs()]

    @property
    def frame_rate(self) -> float:
        return self.rate / self.config["hop"]

    @property
    def fingerprint(self) -> int:
        """Changes with the weights and the settings."""
        return zlib.crc32(self.graph, zlib.crc32(json.dumps(self.config).encode()))

    def settings(self, name: str, kind: Callable[..., T]) -> T:
        """A section of ``config.json``, as a dataclass."""
        try:
            return kind(**self.config.get(name, {}))
        except (TypeError, ValueError) as error:
            raise InputError(f'{self.folder / "config.json"}: "{name}" cannot be used ({error})') from error

    def check_labels(self, output: str, extra: int = 0) -> None:
        """Refuse labels that are not as many as the columns of that output, less ``extra``."""
        columns = self.session.get_outputs()[self.outputs.index(output)].shape[-1]
        if isinstance(columns, int) and len(set(self.config["labels"])) + extra != columns:
            raise InputError(f'{self.folder / "config.json"}: "labels" must be {columns - extra} different names')

    def predict(self, batch: np.ndarray, session: Any = None) -> Outputs:
        return dict(zip(self.outputs, (session or self.session).run(None, {self.input: batch}), strict=True))

    def run(self, waveform: np.ndarray, session: Any = None) -> Outputs:
        """The outputs for one waveform, shape (samples,), without their batch axis."""
        return {name: value[0] for name, value in self.predict(waveform[None], session).items()}

    def windows(self, least: int, most: int) -> Windows:
        # Models that state no edge need 4 frames of silence around a recording, or a note at its start has no attack.
        before, after = self.config["context"]
        return Windows(self.config["hop"], before, after, self.config.get("edge", 4), least, most)

    def frames(
        self,
        samples: Iterable[np.ndarray],
        *,
        block_frames: int = BLOCK_FRAMES,
        run: Callable[[np.ndarray], Outputs] | None = None,
    ) -> Iterator[Outputs]:
        """The outputs for a stream of samples, a block of frames at a time.

        ``run`` takes the place of `run` for a model whose front end is outside its graph.
        """

        def outputs(waveform: np.ndarray, wanted: slice, session: Any = None) -> Outputs:
            found = run(waveform) if run else self.run(waveform, session)
            return {name: value[wanted] for name, value in found.items()}

        windows = self.windows(block_frames, block_frames).over(samples)
        first = list(islice(windows, 3))
        if len(first) < 3 or self.cores == 1:
            yield from (outputs(*window) for window in chain(first, windows))
            return
        with ThreadPoolExecutor(_WORKERS) as pool:
            running: deque[Future[Outputs]] = deque()
            for window in chain(first, windows):
                running.append(pool.submit(outputs, *window, self._shared_session))
                if len(running) > _WORKERS:
                    yield running.popleft().result()
            yield from (future.result() for future in running)

    @cached_property
    def _shared_session(self) -> Any:
        return _session(self.graph, min(4, self.cores // _WORKERS))


def _cores() -> int:
    """Those that this process may use. joblib and Dask give each of their workers its share in OMP_NUM_THREADS."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(allowed, max(1, int(share))) if share.isdecimal() else allowed


def _session(graph: bytes, threads: int) -> Any:
    import onnxruntime  # here, so that --help does not wait for it

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it saves no time here, and doubles the memory
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def load(folder: str | os.PathLike[str], *, kinds: Kinds, live: bool = False) -> Model:
    """The model in a run folder, which must be one of ``kinds``. It is read once, and again if the run changes."""
    config = expanded(folder) / "config.json"
    if not config.is_file():
        raise InputError(f"{folder}: not a finished run (it has no config.json)")
    return _cached(config.parent.absolute(), tuple(kinds.items()), live, config.stat().st_mtime_ns)


def unfinished(folder: Path, config: dict[str, Any]) -> Model:
    """The model of a run that has still to be tested, and so has no ``config.json`` yet."""
    return Model(folder, {config["model"]: ()}, False, {"format_version": FORMAT_VERSION, **config})


@lru_cache(maxsize=4)
def _cached(folder: Path, kinds: tuple[tuple[str, tuple[str, ...]], ...], live: bool, modified: int) -> Model:
    return Model(folder, dict(kinds), live)
