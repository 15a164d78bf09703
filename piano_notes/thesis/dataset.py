"""``dataset``: 7 s WAV clips, a folder per class (section 4.2)."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from piano_notes.thesis import rain, synthesis
from piano_notes.thesis.classes import CLIP_SECONDS, RATE, class_keys, class_names
from piano_notes.thesis.experiments import Clips
from shared.augment import add, loop, pick
from shared.corpus import Corpus
from shared.errors import InputError
from shared.files import write_json
from shared.tables import write_csv

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")
SHORTEST_MS, LONGEST_MS = 50, 1500
_PER_MIDI_FILE = 100


class Clip(NamedTuple):
    """A row of ``clips.csv``."""

    path: str
    label: str
    start_ms: int
    duration_ms: int


def plan(settings: Clips, split: str) -> list[Clip]:
    """A split's clips, with the classes in turn. They depend on the seed, and not on the rain or the synthesiser."""
    names, validation = class_names(settings.max_notes), round(settings.count * settings.validation_share)
    counts = {
        "train": settings.count - validation,
        "validation": validation,
        "test": settings.test_per_class * len(names),
    }
    rng, clips = np.random.default_rng([settings.seed, SPLITS.index(split)]), []
    for number in range(counts[split]):
        label, duration = names[number % len(names)], int(rng.integers(SHORTEST_MS, LONGEST_MS + 1))
        start = int(rng.integers(CLIP_SECONDS * 1000 - duration - synthesis.TAIL_MS))
        clips.append(Clip(f"{split}/{label}/{number:05}.wav", label, start, duration))
    return clips


def rain_recordings(corpus: Corpus) -> dict[str, list[np.ndarray]]:
    """No recording is in two splits. The test gets the rain that no model of this project trains on."""
    usable = corpus.noises(held_out=False, label="rain")
    recordings = {
        "train": [sound for i, sound in enumerate(usable) if i % 8 != 1],
        "validation": usable[1::8],
        "test": corpus.noises(held_out=True, label="rain"),
    }
    if not all(recordings.values()):
        raise InputError(f"{corpus.folder}: has too few rain recordings to keep training, validation and test apart")
    return recordings


def saved_settings(folder: Path) -> Clips | None:
    """The settings of the dataset, finished or not, that ``folder`` holds."""
    if not (path := folder / "dataset.json").exists():
        return None
    try:
        saved = json.loads(path.read_bytes())
        if (version := saved.pop("format_version")) <= FORMAT_VERSION:
            return Clips(**saved)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error})") from error
    raise InputError(f"{folder}: has format version {version}; this tonesense reads up to {FORMAT_VERSION}. Upgrade it")


def read(folder: Path) -> dict[str, list[Clip]]:
    """A finished dataset's clips, by split."""
    with (folder / "clips.csv").open(newline="") as file:
        clips = [Clip(r["path"], r["label"], int(r["start_ms"]), int(r["duration_ms"])) for r in csv.DictReader(file)]
    if missing := [clip.path for clip in clips if not (folder / clip.path).is_file()]:
        raise InputError(f"{folder / missing[0]}: is missing. Delete {folder / 'clips.csv'} to make the clips again")
    return {split: [clip for clip in clips if clip.path.startswith(split)] for split in SPLITS}


def make(settings: Clips, folder: Path, data: Path) -> None:
    """Make the dataset, unless ``folder`` holds it already. ``clips.csv`` comes last and marks it finished."""
    description = {"format_version": FORMAT_VERSION, **asdict(settings)}
    if not -60 <= settings.snr <= 100:
        raise InputError(f"a signal-to-noise ratio of {settings.snr} dB is outside -60 to 100")
    if saved := saved_settings(folder):
        if changed := [
            f"{key} {old}, not {description[key]}" for key, old in asdict(saved).items() if old != description[key]
        ]:
            raise InputError(f"{folder}: holds another dataset ({'; '.join(changed)}). Choose another folder")
        if (folder / "clips.csv").exists():
            return
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Choose another folder")

    if settings.synth == "timidity":
        if settings.piano:
            raise InputError("--piano chooses among the sampler's pianos, so it cannot go with --synth timidity")
        play = synthesis.timidity()
    else:
        play = synthesis.sampler(Corpus(data, rate=RATE), settings.piano)
    recordings = rain_recordings(Corpus(data, rate=RATE)) if settings.rain else {}
    write_json(folder / "dataset.json", description)
    (folder / "midi").mkdir(exist_ok=True)
    plans = {split: plan(settings, split) for split in SPLITS}

    def render(split: str, first: int) -> int:
        clips, midi = plans[split][first : first + _PER_MIDI_FILE], folder / "midi" / f"{split}-{first:05}.mid"
        rng = np.random.default_rng([settings.seed, SPLITS.index(split), first, 1])
        places = synthesis.write_midi(midi, [(class_keys(clip.label), clip.duration_ms) for clip in clips])
        played = play(rng, midi)
        for clip, place in zip(clips, places, strict=True):
            sound, start = np.zeros(CLIP_SECONDS * RATE, np.float32), clip.start_ms * RATE // 1000
            add(sound, played[place], start)
            if settings.rain:
                shower = loop(rng, pick(rng, recordings[split]), len(sound))
                mixed = rain.overlay(
                    sound, shower, snr=settings.snr, held=slice(start, start + clip.duration_ms * RATE // 1000)
                )
            else:
                mixed = rain.segment(sound)
            (folder / clip.path).parent.mkdir(parents=True, exist_ok=True)
            mixed.export(folder / clip.path, format="wav").close()
        return len(clips)

    jobs = [(split, first) for split in SPLITS for first in range(0, len(plans[split]), _PER_MIDI_FILE)]
    everything = [clip for clips in plans.values() for clip in clips]
    with ThreadPoolExecutor(4) as pool, tqdm(total=len(everything), unit="clip", disable=None) as bar:
        for count in pool.map(lambda job: render(*job), jobs):
            bar.update(count)
    write_csv(folder / "clips.csv", Clip._fields, everything)
