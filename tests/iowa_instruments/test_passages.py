from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iowa_instruments import notes, passages

HORN, TUBA, NONE, UNSURE = (0.99, 0.01, 0), (0.01, 0.99, 0), (0, 0, 1), (0.4, 0.4, 0.2)


def heard(*stretches, cuts=(), attacks=True, weight=1.0, labels=("Horn", "Tuba"), **outputs):
    """Each stretch is frames, probabilities and a key."""
    lengths = [length for length, _, _ in stretches]
    frames = {
        "instrument": np.repeat([shares for _, shares, _ in stretches], lengths, axis=0).astype(float),
        "pitch": np.eye(88)[np.repeat([key - 21 for _, _, key in stretches], lengths)],
        "weight": np.full(sum(lengths), weight),
    }
    frames |= outputs
    if attacks:
        frames["onset"] = np.isin(np.arange(sum(lengths)), np.cumsum([0, *lengths])).astype(float)
    edges = sorted({0, sum(lengths), *cuts})
    blocks = [{name: x[a:b] for name, x in frames.items()} for a, b in pairwise(edges)]
    found = notes.find(blocks, notes.Rules())
    return passages.name(found, labels=labels, frame_rate=50, temperature=1)


@given(st.lists(st.integers(0, 110), max_size=12))
def test_notes_are_split_at_attacks_however_the_blocks_fall(cuts):
    result = heard((10, NONE, 21), (25, HORN, 60), (25, HORN, 60), (50, HORN, 62), cuts=cuts)
    assert [(s.start, s.end, s.midi) for s in result.segments] == [(0.2, 0.7, 60), (0.7, 1.2, 60), (1.2, 2.2, 62)]


def test_a_slur_is_a_new_note_and_a_slip_of_an_octave_is_not():
    result = heard((25, HORN, 60), (6, HORN, 72), (25, HORN, 60), (25, HORN, 62), attacks=False)
    assert [segment.midi for segment in result.segments] == [60, 62]


def test_one_odd_note_is_outvoted_and_a_passage_is_not():
    horn, tuba = [(25, HORN, 60)], [(30, TUBA, 40)]
    assert {segment.instrument for segment in heard(*horn * 3, *tuba, *horn * 3).segments} == {"Horn"}
    result = heard(*horn * 4, *tuba * 4)
    assert [segment.instrument for segment in result.segments] == ["Horn"] * 4 + ["Tuba"] * 4
    assert (result.instrument, result.midi) == ("Tuba", 40)


def test_frames_without_weight_still_vote():
    assert heard((25, TUBA, 40), weight=0.0).probabilities == {"Tuba": 0.99, "Horn": 0.01}


def test_a_faint_likeness_of_a_note_counts_only_beside_a_clear_one():
    assert heard((100, NONE, 21), (20, UNSURE, 60)).instrument is None
    assert heard((25, HORN, 62), (20, UNSURE, 60)).segments[1].start == pytest.approx(0.5)


@pytest.mark.parametrize(("accompanied", "named"), [(0, "Piano"), (1, "Tuba")])
def test_a_longer_piano_part_gives_way_only_to_a_soloist_over_it(accompanied, named):
    stretches = *[(25, HORN, 60)] * 12, *[(25, TUBA, 40)] * 4
    assert heard(*stretches, labels=("Piano", "Tuba"), accompanied=np.full(400, accompanied)).instrument == named


def test_a_note_between_two_keys_is_one_note():
    wavering = [(3, HORN, 60), (3, HORN, 61)] * 8
    (segment,) = heard(*wavering, attacks=False, cents=np.tile([42] * 3 + [-48] * 3, 8)).segments
    assert (segment.midi, segment.cents) == (60, 47)


def test_a_stored_run_has_no_cents():
    assert heard((25, HORN, 60)).segments[0].cents is None
