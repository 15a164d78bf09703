import json

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from piano_notes import InputError, Listener, recognize
from piano_notes.cli import main
from piano_notes.live.listener import as_notes
from piano_notes.tuning import Retuner
from shared import audio

RATE = 16_000


@pytest.fixture(scope="module")
def sound(examples):
    return audio.load(examples / "piano.flac", rate=RATE)


@pytest.fixture(scope="module")
def in_tune(sound):
    return recognize(sound, sample_rate=RATE)


def detuned(sound, cents):
    """Played faster or slower, and how many times as long that is."""
    speed = 2 ** (cents / 1200)
    return audio.load(sound, rate=RATE, sample_rate=RATE * speed), 1 / speed


def assert_same(notes, expected, *, stretch=1.0, delay=0.0, shift=0):
    found = sorted((note.midi - shift, (note.start - delay) / stretch) for note in notes)
    np.testing.assert_allclose(found, sorted((note.midi, note.start) for note in expected), atol=0.02)


@pytest.mark.parametrize("cents", [-47, -32, 0, 23, 46])
def test_the_tuning_is_found_and_corrected(sound, in_tune, cents):
    changed, stretch = detuned(sound, cents)
    result = recognize(changed, sample_rate=RATE)
    assert result.tuning == pytest.approx(cents, abs=3)
    assert result.duration == pytest.approx(len(changed) / RATE, abs=0.025)
    assert_same(result.notes, in_tune.notes, stretch=stretch)
    assert ("cents flat" in str(result), "cents sharp" in str(result)) == (cents < 0, cents > 0)


@pytest.mark.parametrize("cents", [-52, -50, 49])
def test_at_a_quarter_tone_all_notes_fall_to_one_side(sound, in_tune, cents):
    changed, _ = detuned(np.tile(sound, 5), cents)
    notes = recognize(changed, sample_rate=RATE).notes
    shift = notes[0].midi - 60
    assert shift in (0, np.sign(cents))
    assert sorted(note.midi - shift for note in notes) == sorted(5 * [note.midi for note in in_tune.notes])


def test_a_piano_that_starts_after_a_minute_of_hum(sound, in_tune):
    changed, stretch = detuned(sound, -44)
    recording = np.pad(changed, (60 * RATE, 0))
    recording += 0.002 * sum(np.sin(2 * np.pi * 50 * k * np.arange(len(recording)) / RATE) for k in range(4, 9))
    result = recognize(recording, sample_rate=RATE)
    assert result.tuning == pytest.approx(-44, abs=3)
    assert_same([note for note in result.notes if note.start > 1], in_tune.notes, stretch=stretch, delay=60)

    def middle_c_shows(take):
        row = take.spectrum[:, 60 - 21]
        return np.argmax(row > row.max() - 20) / len(row) * take.duration

    assert middle_c_shows(result) == pytest.approx(60 + middle_c_shows(in_tune) * stretch, abs=0.05)


def test_a4_names_a_pitch_beyond_a_quarter_tone(sound, in_tune, tmp_path, capsys):
    changed, stretch = detuned(sound, -110)
    assert_same(recognize(changed, sample_rate=RATE).notes, in_tune.notes, stretch=stretch, shift=-1)
    soundfile.write(tmp_path / "baroque.wav", changed, RATE)
    assert main(["recognize", str(tmp_path / "baroque.wav"), "--a4", "415", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["tuning"] == pytest.approx(-110, abs=3)
    assert [chord["name"] for chord in printed["chords"]] == ["C", "G/B", "Am7", "F", "G7", "C"]


@pytest.mark.parametrize("a4", [0, 44, 4400, float("nan")])
def test_an_impossible_pitch_is_refused(sound, a4):
    with pytest.raises(InputError, match="expected 370 to 500 Hz"):
        recognize(sound, sample_rate=RATE, a4=a4)


def test_noise_has_no_tuning():
    assert recognize(np.random.default_rng(0).normal(size=5 * RATE), sample_rate=RATE).tuning is None


@pytest.mark.parametrize(("cents", "a4"), [(-43, 440), (40, 440), (-101, 415)])
def test_live_listening_has_adapted_by_the_second_time_through(sound, in_tune, cents, a4):
    changed, stretch = detuned(sound, cents)
    listener = Listener(RATE, a4=a4)
    notes = as_notes(listener.push(np.tile(changed, 2)) + listener.finish())
    seconds = len(changed) / RATE
    assert_same([note for note in notes if note.start > seconds], in_tune.notes, stretch=stretch, delay=seconds)
    assert listener.tuning == pytest.approx(cents, abs=3)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 100_000), max_size=30), st.sampled_from([0, 2]))
def test_block_sizes_never_change_the_retuned_sound(sound, cuts, lookahead):
    changed, _ = detuned(sound, -40)

    def retuned(blocks):
        return np.concatenate(list(Retuner(RATE, a4=440, lookahead=lookahead).over(blocks)))

    whole = retuned([changed])
    assert len(whole) < 0.99 * len(changed)
    np.testing.assert_array_equal(retuned(np.split(changed, sorted(cuts))), whole)
