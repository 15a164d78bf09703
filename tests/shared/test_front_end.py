import numpy as np
import pytest

from piano_notes.keyboard.front_end import CausalSpectrogram
from shared.pitch import LOWEST_KEY, frequency
from shared.training.front_end import Analysis

RATE = 16_000


@pytest.mark.parametrize("midi", [60, 69, 90, 108])
def test_a_tone_peaks_in_its_semitones_middle_bin(midi):
    tone = np.sin(2 * np.pi * frequency(midi) * np.arange(RATE) / RATE).astype(np.float32)
    power = Analysis(RATE, (64, 40), hop=320, lead=1280, semitones=98).pitch_power(tone[None])
    assert divmod(np.argmax(power[0, 25]), 3) == (midi - LOWEST_KEY, 1)


@pytest.mark.parametrize(("factors", "hop", "lead", "semitones"), [((64, 40), 320, 1280, 98), ((32, 32), 640, 100, 70)])
def test_the_matrix_dft_agrees_with_numpy(factors, hop, lead, semitones):
    sound = np.random.default_rng(0).normal(size=RATE).astype(np.float32)
    analysis = Analysis(RATE, factors, hop, lead, semitones)
    size = analysis.size
    frame = sound[10 * hop - lead :][:size] * np.hanning(size + 1)[:-1] * 2 / size
    expected = np.abs(np.fft.rfft(frame)) ** 2 @ analysis.bank(np.arange(size // 2 + 1))
    np.testing.assert_allclose(analysis.pitch_power(sound[None])[0, 10], expected, rtol=1e-3, atol=1e-9)


def test_gain_moves_the_level_and_not_the_features():
    sound = np.random.default_rng(0).normal(size=(1, RATE)).astype(np.float32)
    (loud, loud_level), (quiet, quiet_level) = CausalSpectrogram()(sound), CausalSpectrogram()(sound / 1000)
    np.testing.assert_allclose(quiet, loud, atol=5e-3)
    np.testing.assert_allclose(loud_level - quiet_level, 60, atol=1e-2)
