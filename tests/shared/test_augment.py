import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.data import augment, noise, noise_sources


@given(st.integers(1, 300), st.integers(1, 300))
def test_a_loop_leaves_nothing_dry(available, length):
    looped = augment.loop(np.random.default_rng(0), np.arange(1, available + 1), length)
    assert len(looped) == length
    assert looped.min() >= 1


def test_transposing_keeps_the_treble():
    sound = np.sin(2 * np.pi * 7000 * np.arange(16_000) / 16_000, dtype=np.float32)
    assert augment.rms(augment.transpose(sound, -0.2)[1000:-1000]) == pytest.approx(0.5**0.5, rel=0.02)


def test_noise_is_set_against_the_held_note():
    sound = np.concatenate([np.ones(100), np.zeros(900)])
    mixed = augment.with_noise(sound, np.full(1000, 7.0), snr=20, during=slice(0, 100))
    np.testing.assert_allclose(mixed - sound, 0.1)


def test_transposing_an_octave_doubles_the_frequency():
    sound = augment.transpose(np.sin(2 * np.pi * 200 * np.arange(32_000) / 16_000), 12, length=16_000)
    assert np.abs(np.fft.rfft(sound, 16_000)).argmax() == 400


@pytest.mark.parametrize(("at", "expected"), [(-1, [2, 3, 0, 0]), (2, [0, 0, 1, 2]), (9, [0] * 4), (-9, [0] * 4)])
def test_add_drops_what_falls_outside(at, expected):
    target = np.zeros(4)
    augment.add(target, np.array([1, 2, 3]), at)
    assert target.tolist() == expected


@given(st.integers(0, 10**6))
def test_backgrounds_are_finite_and_audible(seed):
    sound = noise.background(np.random.default_rng(seed), noise.Sources(), 16_000, rate=16_000)
    assert sound.shape == (16_000,)
    assert 1e-4 < augment.rms(sound) < 100


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_made_up_speech_has_sentences_in_different_voices():
    first, second = noise_sources.speech(np.random.default_rng(0), 2, rate=16_000)
    assert len(first) != len(second)
    assert all(16_000 < len(sound) < 160_000 and augment.rms(sound) > 0.01 for sound in (first, second))
