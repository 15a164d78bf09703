import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piano_notes.keyboard import examples, music, strings, train
from piano_notes.keyboard.stretch import retuned
from piano_notes.keyboard.voicing import Voicing
from piano_notes.note_arrays import END, KEY, START
from shared.data.corpus import Sample
from shared.pitch import frequency


@pytest.fixture(scope="module")
def ingredients(data):
    return train.read_ingredients(data, train.Settings(hold_out=("upright",)))


@given(st.integers(0, 10**6))
def test_random_scores_can_be_played(seed):
    score = music.random_music(np.random.default_rng(seed), [], 10).notes
    assert len(score)
    assert ((score[:, KEY] >= 21) & (score[:, KEY] <= 108)).all()
    for key in np.unique(score[:, KEY]):
        notes = score[score[:, KEY] == key]
        assert (notes[:-1, END] <= notes[1:, START]).all()


@pytest.mark.parametrize(("voicing", "hertz"), [(Voicing(), 440), (Voicing(tuning=-0.318), 432)])
def test_the_sampler_plays_the_right_pitch_at_the_right_time(ingredients, voicing, hertz):
    sound, _ = ingredients.pianos[0].play(np.random.default_rng(0), np.array([[1, 2, 69, 80.0]]), 48_000, voicing)
    assert np.abs(np.fft.rfft(sound[16_000:32_000]))[:600].argmax() == hertz
    assert np.flatnonzero(sound)[0] == pytest.approx(16_000, abs=100)
    assert np.abs(sound[38_000:]).max() < 1e-3


def test_a_take_depends_on_its_seed_alone(ingredients):
    first, again, other = (
        examples.chunk(ingredients, np.random.default_rng(seed), 1).takes[0].sound for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(("sounds", "expected"), [(108.9, 108.42), (107.4, 108.18), (108.3, 108.3)])
def test_a_stray_top_note_is_retuned(sounds, expected):
    sample = Sample(np.sin(2 * np.pi * frequency(sounds) * np.arange(32_000) / 16_000), "", "Piano", 108, "mf")
    spectrum = np.abs(np.fft.rfft(retuned(sample, rate=16_000).sound[:16_000]))
    assert spectrum.argmax() == pytest.approx(frequency(expected), abs=6)


def test_a_made_up_piano_is_in_tune_in_its_middle():
    for sample in strings.made_up_piano(np.random.default_rng(0), rate=16_000).samples:
        if 54 <= sample.midi <= 84:
            spectrum, pitch = np.abs(np.fft.rfft(sample.sound[:16_000])), frequency(sample.midi)
            assert spectrum[: int(1.5 * pitch)].argmax() == pytest.approx(pitch, rel=0.01)
