import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piano_notes.evaluation import alignment
from piano_notes.keyboard import music


def performance(seed):
    return music.random_music(np.random.default_rng(seed), [], 200).notes[:, :4] + np.array([2, 2, 0, 0])


@settings(max_examples=12)
@given(st.integers(0, 100), st.floats(-1, 90), st.sampled_from([0, 3e-4, -1e-3, 4e-3]))
def test_offset_and_drift_are_found_through_mistakes(seed, offset, drift):
    played, rng = performance(seed), np.random.default_rng(seed)
    heard = alignment.Alignment(offset, drift).apply(played)[rng.random(len(played)) < 0.8]
    heard[:, :2] += rng.normal(0, 0.01, (len(heard), 1))
    heard[::10, 2] += 12
    heard = heard[heard[:, 0] > 0]
    found = alignment.estimate(played, heard, 300)
    np.testing.assert_allclose(found.apply(played), alignment.Alignment(offset, drift).apply(played), atol=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_another_piece_does_not_match(seed):
    played, other = (notes[notes[:, 0] > 0] for notes in (performance(seed), performance(seed + 10)))
    assert alignment.estimate(played, other, 203) is None


def test_a_recording_of_the_opening_matches_and_a_paused_one_does_not():
    played = performance(0)
    played = played[played[:, 0] > 0]
    assert alignment.estimate(played, played[played[:, 0] < 40], 40).offset == pytest.approx(0, abs=1e-3)
    paused = played + np.outer(played[:, 0] > 100, [0.5, 0.5, 0, 0])
    assert alignment.estimate(played, paused, 205) is None
