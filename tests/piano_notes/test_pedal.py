import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piano_notes import Note, Pedal, Transcription, pedalling, recognize
from piano_notes.keyboard import pedal, strings
from piano_notes.keyboard.voicing import Voicing
from piano_notes.note_arrays import END, Playing
from piano_notes.notes import Thresholds
from shared.data.augment import rms

RATE = 16_000


def test_the_pedal_holds_the_notes_that_it_catches():
    held = np.array([(0, 0.9, 60, 64), (0, 1.1, 62, 64), (1.5, 2.5, 64, 64)])
    assert Playing.of(held, np.array([(1.0, 2.0)])).notes[:, END].tolist() == [0.9, 2.0, 2.5]


def test_a_string_rings_on_faintly_through_a_quick_change_of_pedal():
    rng = np.random.default_rng(1)
    piano = strings.made_up_piano(rng, rate=RATE)

    def tail(presses):
        dampers = pedal.Dampers.under(np.random.default_rng(0), np.array(presses))
        sound, _ = piano.play(rng, np.array([(0.1, 1, 60, 80)]), 2 * RATE, Voicing(), dampers)
        return rms(sound[int(1.5 * RATE) :])

    open_string = tail([(0, 3)])
    assert tail([(0, 1), (1.1, 3)]) / open_string == pytest.approx(np.exp(-0.1 / Voicing().damping), rel=0.05)
    assert tail([(0, 1)]) < 1e-6 * open_string


def test_open_strings_ring_only_while_the_pedal_is_down():
    click = np.zeros(2 * RATE, np.float32)
    click[[RATE // 4, RATE]] = 1
    sound = pedal.with_open_strings(np.random.default_rng(0), click, np.array([(0.9, 1.5)]), 0, rate=RATE)
    before, during, after = (
        rms((sound - click)[int(a * RATE) : int(b * RATE)]) for a, b in ((0, 0.9), (1.1, 1.5), (1.7, 2))
    )
    assert during > 1e6 * max(before, after)


def test_a_wavering_chance_is_one_press():
    foot = pedalling.Foot(Thresholds(pedal_down=0.6, pedal_up=0.4))
    moves = foot.push(np.array([0, 0.5, 0.7, 0.5])) + foot.push(np.array([0.7, 0.3, 0.5, 0.9])) + foot.finish()
    assert moves == [(True, 1), (False, 5), (True, 6), (False, 8)]


def test_releases_and_ends_are_made_to_agree_with_the_pedal():
    presses = [Pedal(1, 2), Pedal(2.1, 3)]
    heard = [Note(0, 0.5, 60, 64, 0.2), Note(0.8, 2.04, 62, 64, 0.9), Note(1.2, 2.12, 64, 64, 1.4)]
    agreed = [(note.release, note.end) for note in pedalling.under(presses, heard)]
    assert agreed == [(0.5, 0.5), (1.005, 2), (1.4, 2)]


@given(st.integers(0, 10**6))
def test_a_midi_file_of_releases_and_pedal_gives_the_same_ends(seed):
    rng = np.random.default_rng(seed)
    presses = pedalling.presses((np.cumsum(rng.integers(2, 60, 8)) / 50).tolist())
    times = np.sort(rng.uniform(0, 5, (12, 3)) + np.array([0, 0.05, 0.05])).round(3)
    heard = [Note(start, end, 60 + key, 64, release) for key, (start, release, end) in enumerate(times.tolist())]
    notes = pedalling.under(presses, sorted(heard, key=lambda note: note.start))
    assert all(note.start < note.release <= note.end for note in notes)
    read_back = recognize(Transcription(None, 6, tuple(notes), pedal=presses).midi()).notes
    ends = {note.midi: note.end for note in read_back}
    assert ends == pytest.approx({note.midi: note.end for note in notes}, abs=0.004)
