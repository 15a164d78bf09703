"""``dataset``: 7 s WAV clips, a folder per class (section 4.2)."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from piano_notes.clip_classes import CLIP_SECONDS, RATE, class_keys, class_names
from piano_notes.thesis import rain, synthesis
from piano_notes.thesis.experiments import Clips
from shared.cli.tables import write_csv
from shared.data.augment import add, loop, pick
from shared.data.corpus import Corpus
from shared.errors import InputError
from shared.files import write_json

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")
SHORTEST_MS = 50
LONGEST_MS = 1500
_PER_MIDI_FILE = 100
_RAINS_PER_VALIDATION_RAIN = 8  # usable recordings, of which one is for validation
_SNR_LIMITS = (-60, 100)  # dB
_THREADS = 4


class Clip(NamedTuple):
    """A row of ``clips.csv``."""

    path: str
    label: str
    start_ms: int
    duration_ms: int


def plan(settings: Clips, split: str) -> list[Clip]:
    """A split's clips, with the classes in turn. They depend on the seed, and not on the rain or the synthesiser."""
    names = class_names(settings.max_notes)
    validation = round(settings.count * settings.validation_share)
    counts = {
        "train": settings.count - validation,
        "validation": validation,
        "test": settings.test_per_class * len(names),
    }
    rng = np.random.default_rng([settings.seed, SPLITS.index(split)])
    clips = []
    for number in range(counts[split]):
        label = names[number % len(names)]
        duration = int(rng.integers(SHORTEST_MS, LONGEST_MS + 1))
        start = int(rng.integers(CLIP_SECONDS * 1000 - duration - synthesis.TAIL_MS))
        clips.append(Clip(f"{split}/{label}/{number:05}.wav", label, start, duration))
    return clips


def rain_recordings(corpus: Corpus) -> dict[str, list[np.ndarray]]:
    """No recording is in two splits. The test gets the rain that no model of this project trains on."""
    usable = corpus.noises(held_out=False, label="rain")
    recordings = {
        "train": [sound for i, sound in enumerate(usable) if i % _RAINS_PER_VALIDATION_RAIN != 1],
        "validation": usable[1::_RAINS_PER_VALIDATION_RAIN],
        "test": corpus.noises(held_out=True, label="rain"),
    }
    if not all(recordings.values()):
        raise InputError(f"{corpus.folder}: has too few rain recordings to keep training, validation and test apart")
    return recordings


def saved_settings(folder: Path) -> Clips | None:
    """The settings of the dataset, finished or not, that ``folder`` holds."""
    path = folder / "dataset.json"
    if not path.exists():
        return None
    try:
        saved = json.loads(path.read_bytes())
        version = saved.pop("format_version")
        if version <= FORMAT_VERSION:
            return Clips(**saved)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error})") from error
    raise InputError(f"{folder}: has format version {version}; this tonesense reads up to {FORMAT_VERSION}. Upgrade it")


def read(folder: Path) -> dict[str, list[Clip]]:
    """A finished dataset's clips, by split."""
    with (folder / "clips.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    clips = [Clip(row["path"], row["label"], int(row["start_ms"]), int(row["duration_ms"])) for row in rows]
    missing = [clip.path for clip in clips if not (folder / clip.path).is_file()]
    if missing:
        raise InputError(f"{folder / missing[0]}: is missing. Delete {folder / 'clips.csv'} to make the clips again")
    return {split: [clip for clip in clips if clip.path.startswith(split)] for split in SPLITS}


def make(settings: Clips, folder: Path, data: Path) -> None:
    """Make the dataset, unless ``folder`` holds it already. ``clips.csv`` comes last and marks it finished."""
    lowest, highest = _SNR_LIMITS
    if not lowest <= settings.snr <= highest:
        raise InputError(f"a signal-to-noise ratio of {settings.snr} dB is outside {lowest} to {highest}")
    _check_folder(settings, folder)
    if (folder / "clips.csv").exists():
        return
    play = _synthesiser(settings, data)
    recordings = rain_recordings(Corpus(data, rate=RATE)) if settings.rain else {}
    write_json(folder / "dataset.json", {"format_version": FORMAT_VERSION, **asdict(settings)})
    (folder / "midi").mkdir(exist_ok=True)
    plans = {split: plan(settings, split) for split in SPLITS}

    def render(split: str, first: int) -> int:
        """The clips of one MIDI file. Returns how many they are."""
        clips = plans[split][first : first + _PER_MIDI_FILE]
        midi = folder / "midi" / f"{split}-{first:05}.mid"
        rng = np.random.default_rng([settings.seed, SPLITS.index(split), first, 1])
        places = synthesis.write_midi(midi, [(class_keys(clip.label), clip.duration_ms) for clip in clips])
        played = play(rng, midi)
        for clip, place in zip(clips, places, strict=True):
            shower = loop(rng, pick(rng, recordings[split]), CLIP_SECONDS * RATE) if settings.rain else None
            _write_clip(folder, clip, played[place], shower, settings.snr)
        return len(clips)

    jobs = [(split, first) for split in SPLITS for first in range(0, len(plans[split]), _PER_MIDI_FILE)]
    everything = [clip for clips in plans.values() for clip in clips]
    with ThreadPoolExecutor(_THREADS) as pool, tqdm(total=len(everything), unit="clip", disable=None) as bar:
        for count in pool.map(lambda job: render(*job), jobs):
            bar.update(count)
    write_csv(folder / "clips.csv", Clip._fields, everything)


def _check_folder(settings: Clips, folder: Path) -> None:
    """It must be new or empty, or hold this very dataset."""
    saved = saved_settings(folder)
    if saved is None:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder}: is not empty. Choose another folder")
        return
    wanted = asdict(settings)
    changes = [f"{name} {old}, not {wanted[name]}" for name, old in asdict(saved).items() if old != wanted[name]]
    if changes:
        raise InputError(f"{folder}: holds another dataset ({'; '.join(changes)}). Choose another folder")


def _synthesiser(settings: Clips, data: Path) -> synthesis.Synthesiser:
    if settings.synth != "timidity":
        return synthesis.sampler(Corpus(data, rate=RATE), settings.piano)
    if settings.piano:
        raise InputError("--piano chooses among the sampler's pianos, so it cannot go with --synth timidity")
    return synthesis.timidity()


def _write_clip(folder: Path, clip: Clip, strike: np.ndarray, shower: np.ndarray | None, snr: float) -> None:
    sound = np.zeros(CLIP_SECONDS * RATE, np.float32)
    start = synthesis.samples(clip.start_ms)
    add(sound, strike, start)
    held = slice(start, start + synthesis.samples(clip.duration_ms))
    mixed = rain.segment(sound) if shower is None else rain.overlay(sound, shower, snr=snr, held=held)
    (folder / clip.path).parent.mkdir(parents=True, exist_ok=True)
    mixed.export(folder / clip.path, format="wav").close()
