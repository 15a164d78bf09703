import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piano_notes import Note
from piano_notes.chords import chord_name, strikes
from piano_notes.keyboard.targets import FRAMES, targets
from piano_notes.note_arrays import Playing
from piano_notes.notes import Thresholds, decode


def frames(score):
    roll = targets(Playing.of(np.array(score, float).reshape(-1, 4))) / 127
    return {"onset": roll[..., 0], "sounding": roll[..., 1], "velocity": roll[..., 2], "level": np.zeros(FRAMES)}


def notes_of(outputs, cuts=()):
    blocks = [
        dict(zip(outputs, parts, strict=True))
        for parts in zip(*(np.split(v, sorted(cuts)) for v in outputs.values()), strict=True)
    ]
    return decode(blocks, frame_rate=50, thresholds=Thresholds(silent=0.2))


@given(st.lists(st.integers(0, FRAMES), max_size=12))
def test_perfect_frames_give_the_score_however_they_are_split(cuts):
    score = [
        (0.02, 0.5, 21, 30),
        (1.007, 1.5, 60, 64),
        (1.5, 2.0, 60, 100),
        (3.01, 3.08, 61, 127),
        (7.0, 7.6, 108, 80),
    ]
    found = np.array([(n.start, n.end, n.midi, n.velocity) for n in notes_of(frames(score), cuts)])
    np.testing.assert_allclose(found, score, atol=0.004)


@given(st.lists(st.integers(0, FRAMES), max_size=12))
def test_a_key_that_comes_up_under_the_pedal_has_a_release(cuts):
    roll = targets(Playing.of(np.array([(1, 1.5, 60, 64), (1, 4, 64, 64)]), np.array([(1.2, 3)]))) / 127
    outputs = frames([(1, 3, 60, 64), (1, 4, 64, 64)]) | {"held": roll[..., 3]}
    assert [(note.release, note.end) for note in notes_of(outputs, cuts)] == [(1.5, 3), (4, 4)]


@given(st.lists(st.integers(0, FRAMES), max_size=12))
def test_a_held_note_outlasts_a_doubt_but_not_a_silence(cuts):
    outputs = frames([(1, 4, 60, 64), (1, 4, 62, 64), (1, 4, 64, 64), (1, 4, 65, 64), (4, 5, 65, 64), (1, 9, 67, 64)])
    sounding = dict(enumerate(outputs["sounding"].T, 21))
    for key in (60, 65, 67):
        sounding[key][100:120] = 0.3
    sounding[62][100:120] = 0.1
    sounding[64][100:] = 0.3
    ends = [(note.midi, note.end) for note in notes_of(outputs, cuts)]
    assert ends == [(60, 4), (62, 2), (64, 2), (65, 4), (67, 7.6), (65, 5)]


@pytest.mark.parametrize(("bass", "keys"), [(1, []), (0.5, [21, 28])])
def test_the_lowest_keys_can_do_with_a_weaker_onset(bass, keys):
    outputs = frames([(1, 2, key, 64) for key in (21, 28, 40, 60)])
    outputs["onset"] *= 0.4
    notes = decode([outputs], frame_rate=50, thresholds=Thresholds(bass=bass))
    assert [note.midi for note in notes] == keys


def test_a_faint_lone_note_must_last_without_a_doubt():
    outputs = frames([(1, 2, 60, 64), (5, 6, 62, 64)])
    outputs["onset"] *= 0.7
    outputs["sounding"][260:270, 62 - 21] = 0.3
    assert [note.midi for note in notes_of(outputs)] == [60]


def test_a_faded_note_is_not_lengthened_to_its_next_strike():
    outputs = frames([(1, 2, 60, 64), (3, 4, 60, 64)])
    outputs["sounding"][100:150, 60 - 21] = 0.3
    assert [(note.start, note.end) for note in notes_of(outputs)] == [(1, 2), (3, 4)]


def test_a_note_far_below_all_others_is_dropped():
    outputs = frames([(1, 2, 60, 64), (2, 3, 62, 64), (4, 5, 64, 64), (6, 7, 65, 64)])
    outputs["level"][175:] = -25
    outputs["level"][275:] = -70
    notes = notes_of(outputs)
    assert [note.midi for note in notes] == [60, 62, 64]
    assert notes[-1].velocity > 5


def test_a_weak_onset_counts_only_if_it_lasts_or_goes_on_sounding_near_a_clear_note():
    outputs = frames([(1, 2, 21, 64), (1.1, 2, 60, 64), (1.2, 1.25, 62, 64), (5, 5.2, 64, 64), (6.5, 7.5, 65, 64)])
    assert [note.midi for note in notes_of(outputs)] == [21, 60, 62, 64, 65]
    outputs["onset"][:, 1:] *= 0.7
    assert [note.midi for note in notes_of(outputs)] == [21, 60, 65]


def test_a_louder_passage_gets_higher_velocities():
    outputs = frames([(1, 2, 60, 64), (5, 6, 60, 64)])
    outputs["level"][200:] = 4
    assert [note.velocity for note in notes_of(outputs)] == [57, 71]


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ([60, 64, 67], "C"),
        ([36, 60, 64, 67, 72], "C"),
        ([57, 60, 64, 67], "Am7"),
        ([48, 64, 67, 69], "C6"),
        ([47, 62, 67], "G/B"),
        ([56, 59, 64], "E/G#"),
        ([56, 60, 65], "Fm/Ab"),
        ([61, 65, 68], "Db"),
        ([61, 64, 68], "C#m"),
        ([55, 65, 71], "G7"),
        ([59, 62, 65], "Bdim"),
        ([60, 62, 67], "Csus2"),
        ([60, 65, 67], "Csus4"),
        ([60, 62, 64], "C4 D4 E4"),
        ([60, 72], "C4 C5"),
    ],
)
def test_chord_names(keys, name):
    assert chord_name(keys) == name


def test_a_fast_run_is_not_one_chord():
    notes = [Note(start, 1, key, 64) for start, key in [(0, 67), (0.02, 60), (0.04, 64), (0.12, 69), (0.2, 71)]]
    assert [[note.midi for note in group] for group in strikes(notes)] == [[60, 64, 67], [69], [71]]
