import shutil
from collections import Counter

import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal.windows import blackmanharris

from iowa_instruments.thesis import cqt, dataset, selection
from iowa_instruments.thesis.experiments import Settings
from shared.data.index import PACKAGED_INDEX, read_index
from shared.errors import InputError
from shared.pitch import frequency

NOTES = selection.iowa_notes(read_index(PACKAGED_INDEX))


def test_the_notes_are_those_of_table_4_1():
    # Its row sums, but for the double bass, of which the copies lack 6.
    assert [len(notes) for notes in NOTES.values()] == [40, 38, 36, 46, 38, 32, 29, 44, 30, 64, 33, 37, 40, 33]
    paths = [entry.path for notes in NOTES.values() for entry in notes]
    assert not [path for path in paths if ".vib." in path or "Piano.mf" in path]
    assert "iowa/Violin/Violin.arco.ff.sulE.A5.ogg" in paths


def test_missing_iowa_notes_are_named():
    with pytest.raises(InputError, match="lacks the Iowa notes of Oboe"):
        selection.iowa_notes(entry for entry in read_index(PACKAGED_INDEX) if entry.label != "Oboe")


@given(st.integers(0, 2**31))
def test_no_pair_is_in_two_splits_and_every_instrument_has_its_share(seed):
    parts = selection.split(NOTES, seed=seed)
    pairs = [(entry.label, entry.midi) for part in parts.values() for entry in part]
    assert len(pairs) == len(set(pairs)) == 540
    for name, share in {"train": 0.4, "validation": 0.1, "test": 0.5}.items():
        counts = Counter(entry.label for entry in parts[name])
        assert all(abs(counts[label] - share * len(notes)) <= 1 for label, notes in NOTES.items())


@pytest.mark.parametrize("midi", [24, 57, 87])
def test_a_tone_reads_its_amplitudes_at_its_harmonics(midi):
    phase = 2 * np.pi * frequency(midi) * np.arange(2 * cqt.RATE) / cqt.RATE
    frames = cqt.transform((0.5 * np.sin(phase) + 0.25 * np.sin(4 * phase)).astype(np.float32))
    assert frames.shape == (441, 216)
    assert frames[220].argmax() == 2 * (midi - 21)
    relative = cqt.relative(frames, midi)
    assert relative.shape == (441, 86)
    assert relative[220, [2, 26, 50]] == pytest.approx([0.5, 0, 0.25], abs=0.01)


@pytest.mark.parametrize("place", range(cqt.PER_OCTAVE))
def test_a_sine_reads_1_in_each_of_the_216_bins(place):
    bins = np.arange(place, cqt.BINS, cqt.PER_OCTAVE)  # one in each octave, which are too far apart to meet
    hertz = cqt.LOWEST_HZ * 2 ** (bins / cqt.PER_OCTAVE)
    sound = np.sin(2 * np.pi * np.outer(np.arange(2 * cqt.RATE) / cqt.RATE, hertz)).sum(axis=1)
    assert cqt.transform(sound.astype(np.float32))[200:240, bins].mean(axis=0) == pytest.approx(1, abs=0.03)


def test_a_stored_run_gets_librosas_frames_at_the_thesis_rate():
    sound = np.random.default_rng(0).normal(size=3 * cqt.RATE).astype(np.float32)
    settings = {"hop_length": 128, "fmin": 27.5, "n_bins": 216, "bins_per_octave": 24, "scale": False}
    stored = np.abs(librosa.cqt(sound, sr=28_160, window=lambda n: blackmanharris(n, sym=False) ** 0.5, **settings)).T
    scales = cqt.transform(sound) / stored
    np.testing.assert_allclose(scales / scales[0], 1, rtol=1e-4)


def test_the_quick_size_has_the_figures_pitch_for_each_instrument_that_reaches_it():
    parts = selection.split(NOTES, seed=0, limit=4)
    at_the_pitch = {entry.label for part in parts.values() for entry in part if entry.midi == "70"}
    assert at_the_pitch >= {"BbTrumpet", "Flute", "Piano", "Violin"}


def test_iowa_notes_keep_their_level_and_others_take_the_usual_one(data, tmp_path):
    copy = shutil.copytree(data, tmp_path / "data")
    for path in [*copy.glob("iowa/Oboe/*"), *copy.glob("instruments/band/Oboe/*")]:
        sound, rate = soundfile.read(path)
        soundfile.write(path, sound / 4, rate)
    before, after = (dataset.load(folder, Settings(), cache=tmp_path / "cache") for folder in (data, copy))

    def loudest_oboe(loaded, part):
        return max(note.frames.max() for note in loaded.notes[part] if note.entry.label == "Oboe") / loaded.scale

    assert loudest_oboe(after, "test") == pytest.approx(loudest_oboe(before, "test") / 4, rel=0.01)
    assert loudest_oboe(after, "other") == pytest.approx(loudest_oboe(before, "other"), rel=0.02)


def test_shifts_bring_in_zeros():
    frames = dataset.with_shifts(dataset.Frames(np.array([[1, 2, 3]]), np.array([7]), np.array([60])))
    assert frames.x.tolist() == [[3, 0, 0], [2, 3, 0], [1, 2, 3], [0, 1, 2], [0, 0, 1]]
    assert frames.instrument.tolist() == [7] * 5


def test_frames_are_scaled_sounding_and_cached(data, tmp_path, monkeypatch):
    first = dataset.load(data, Settings(), cache=tmp_path)
    frames = first.frames("train")
    assert frames.x.shape == (2 * 14 * 100, 216)
    assert frames.x.std(axis=0).mean() == pytest.approx(1, abs=0.05)
    assert frames.x.std(axis=1).min() > 0.1
    monkeypatch.delattr(cqt, "transform")
    np.testing.assert_array_equal(dataset.load(data, Settings(), cache=tmp_path).frames("train").x, frames.x)
