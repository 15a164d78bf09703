import numpy as np
import pretty_midi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piano_notes.keyboard import examples, scores, train
from piano_notes.keyboard.sampler import Voicing


@pytest.fixture(scope="module")
def material(data):
    return train.material(data, train.Settings(hold_out=("upright",)))


def test_the_pedal_holds_a_note_until_it_lifts_or_the_key_is_struck_again(tmp_path):
    score, piano = pretty_midi.PrettyMIDI(), pretty_midi.Instrument(0)
    piano.notes = [pretty_midi.Note(64, key, start, start + 0.5) for start, key in [(0, 60), (1, 62), (2, 62), (4, 64)]]
    piano.control_changes = [pretty_midi.ControlChange(64, 127, 1.2), pretty_midi.ControlChange(64, 0, 3)]
    score.instruments.append(piano)
    score.write(str(tmp_path / "pedal.mid"))
    np.testing.assert_allclose(scores.read_midi(tmp_path / "pedal.mid")[:, scores.END], [0.5, 2, 3, 4.5], atol=0.01)


@given(st.integers(0, 10**6))
def test_random_scores_can_be_played(seed):
    score = scores.random_score(np.random.default_rng(seed), [], 10)
    assert len(score)
    assert ((score[:, scores.KEY] >= 21) & (score[:, scores.KEY] <= 108)).all()
    for key in np.unique(score[:, scores.KEY]):
        notes = score[score[:, scores.KEY] == key]
        assert (notes[:-1, scores.END] <= notes[1:, scores.START]).all()


@pytest.mark.parametrize(("voicing", "hertz"), [(Voicing(), 440), (Voicing(tuning=-0.318), 432)])
def test_the_sampler_plays_the_right_pitch_at_the_right_time(material, voicing, hertz):
    sound, _ = material.pianos[0].play(np.random.default_rng(0), np.array([[1, 2, 69, 80.0]]), 48_000, voicing)
    assert np.abs(np.fft.rfft(sound[16_000:32_000]))[:600].argmax() == hertz
    assert np.flatnonzero(sound)[0] == pytest.approx(16_000, abs=100)
    assert np.abs(sound[38_000:]).max() < 1e-3


def test_a_scene_depends_on_its_seed_alone(material):
    first, again, other = (examples.scene(np.random.default_rng(seed), material)[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
