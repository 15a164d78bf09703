import numpy as np
import pytest
from shared.spectrogram import HOP, RATE, Spectrogram, pitch_bank

from shared.pitch import LOWEST_KEY, frequency


def analyse(sound):
    return [np.asarray(output)[0] for output in Spectrogram()(np.float32(sound)[None])]


@pytest.mark.parametrize("midi", [60, 69, 90, 108])
def test_a_tone_peaks_in_its_semitones_middle_bin(midi):
    features, _ = analyse(np.sin(2 * np.pi * frequency(midi) * np.arange(RATE) / RATE))
    semitone, part = np.unravel_index(features[25, :, :, 0].argmax(), features.shape[1:3])
    assert (semitone + LOWEST_KEY, part) == (midi, 1)


def test_the_matrix_dft_agrees_with_numpy():
    sound = np.random.default_rng(0).normal(size=RATE)
    features, level = analyse(sound)
    for channel, size in enumerate((2560, 640)):
        frame = sound[25 * HOP - size // 2 :][:size] * np.hanning(size + 1)[:-1] * 2 / size
        power = pitch_bank(np.arange(size // 2 + 1), size, RATE).T @ np.abs(np.fft.rfft(frame)) ** 2
        expected = np.log(power / 10 ** (level[25] / 10) + 1e-7) / 4 + 2
        np.testing.assert_allclose(features[25, :, :, channel].ravel(), expected, atol=1e-3)


def test_gain_moves_the_level_and_not_the_features():
    sound = np.random.default_rng(0).normal(size=RATE)
    (loud, loud_level), (quiet, quiet_level) = analyse(sound), analyse(sound / 1000)
    np.testing.assert_allclose(quiet, loud, atol=1e-3)
    np.testing.assert_allclose(loud_level - quiet_level, 60, atol=1e-2)
