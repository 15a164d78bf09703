"""Training examples hold what their targets say."""

from functools import partial

import numpy as np
import pytest

from iowa_instruments import LABELS
from iowa_instruments.timbre import clips, players, remix, train
from iowa_instruments.timbre.front_end import HERTZ, HOP, RATE, PowerSpectra
from shared.data.corpus import Corpus, Sample
from shared.errors import InputError
from shared.pitch import frequency

TIME = np.arange(2 * RATE) / RATE


def tone(pitch, amplitudes):
    waves = (size * np.sin(2 * np.pi * k * frequency(pitch) * TIME) for k, size in enumerate(amplitudes, 1))
    return np.float32(sum(waves))


def player(label, amplitudes, keys=range(55, 70, 2)):
    return players.Player(label, [players.Note(tone(key, amplitudes), key, 1) for key in keys], struck=False)


@pytest.mark.parametrize("place", [60, 200, 257, 258, 329])
def test_a_sine_peaks_in_its_bin_through_the_long_window(place):
    power = np.asarray(PowerSpectra()(np.float32(np.sin(2 * np.pi * float(HERTZ[place]) * TIME))[None]))[0, 25]
    assert abs(power[:, 0].argmax() - place) <= (place < 100)  # in the bass, a Fourier bin spans several
    if place >= 257:  # where the short window takes over, the two must agree
        assert power.sum(axis=0) == pytest.approx(0.375, rel=0.1)


@pytest.mark.parametrize("cents", [-80, 0, 35])
def test_a_notes_true_pitch_is_measured(cents):
    (note,) = players.measured([Sample(tone(60 + cents / 100, [0.2, 1, 0.5]), "a", "Oboe", 60, "mf")])
    assert note.pitch == pytest.approx(60 + cents / 100, abs=0.02)


def test_examples_sound_at_their_labelled_pitch():
    cast = {"Oboe": [player("Oboe", [1, 0.1])], "Cello": players.stand_ins([player("DoubleBass", [1, 0.1])])}
    played = clips.render(partial(clips.played_clip, players=cast, rooms=None), 24, [0])
    hiss = clips.render(clips.hiss_clip, 2, [0])
    remixer = remix.Remixer(played, hiss, hiss, np.zeros(0, int), remix.SAME_ROOM)
    errors, labels = [], set()
    for seed in range(40):
        power, frames, pitch = remixer(np.random.default_rng(seed))
        known = pitch != clips.UNKNOWN
        errors += np.abs(power[known, :, 0].argmax(axis=1) - pitch[known]).tolist()
        labels |= set(frames[:, clips.LABEL])
    assert len(errors) > 500
    assert np.mean(np.less(errors, 1.5)) > 0.9  # but for vibrato, and where one note gives way to the next
    assert labels == {clips.UNKNOWN, *map(list(LABELS).index, cast)}


def test_a_soloist_keeps_the_label_over_a_piano():
    def clip(label):
        targets = np.tile(np.float32([list(LABELS).index(label), 1, 0, 60]), (clips.FRAMES, 1))
        return tone(60, [1])[: clips.FRAMES * HOP], targets

    labels = iter(["Piano", "Oboe"])
    played = clips.render(lambda _: clip(next(labels)), 2, [0])
    conditions = remix.Conditions(noise_alone_share=0, accompanied_share=1, noisy_share=0)
    remixer = remix.Remixer(played, played, played, np.array([0]), conditions)
    firsts = (remixer(np.random.default_rng(seed))[1][10] for seed in range(10))
    found = {(list(LABELS)[int(frame[clips.LABEL])], frame[remix.ACCOMPANIED]) for frame in firsts}
    assert found == {("Piano", 0), ("Oboe", 1)}


def test_validation_shares_no_note_with_training(data):
    corpus = Corpus(data, rate=RATE)
    learn, validate = train.split(corpus, train.Settings())
    assert validate
    assert not set(learn) & set(validate)
    learn, validate = train.split(corpus, train.Settings(hold_out=("band",)))
    assert {entry.corpus for entry in validate} == {"band"} - {entry.corpus for entry in learn}


def test_a_missing_instrument_stops_training(data):
    with pytest.raises(InputError, match="Oboe"):
        train.remixers(data, train.Settings(hold_out=("band", "iowa"), **train.QUICK))
