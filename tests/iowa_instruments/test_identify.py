import csv
import json
from pathlib import Path

import numpy as np
import pretty_midi
import pytest
import soundfile

from iowa_instruments import LABELS, Identification, identify
from iowa_instruments.cli import main
from shared.data.soundfont import samples, synthesise
from shared.pitch import frequency

RATE = 32_000
SOUNDFONT = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
needs_soundfont = pytest.mark.skipif(not SOUNDFONT.exists(), reason="needs fluidsynth and fluid-soundfont-gm")


def play(label, notes, bends=()):
    part = pretty_midi.Instrument(LABELS[label].program)
    part.notes, part.pitch_bends = notes, list(bends)
    return synthesise(SOUNDFONT, [part], rate=RATE)


@pytest.mark.parametrize(("name", "instrument", "midi"), [("oboe", "Oboe", 74), ("cello", "Cello", 55)])
def test_the_examples(examples, name, instrument, midi):
    result = identify(examples / f"{name}.flac")
    assert (result.instrument, result.midi) == (instrument, midi)
    assert result.probabilities.keys() == LABELS.keys()
    assert sum(result.probabilities.values()) == pytest.approx(1, abs=1e-3)
    assert result.confidence == max(result.probabilities.values()) <= result.family_confidence
    assert result.family == {"Oboe": "woodwind", "Cello": "strings"}[instrument]


def test_a_quiet_array_amid_silence(examples):
    sound, rate = soundfile.read(examples / "oboe.flac")
    assert identify(np.pad(sound / 300, 20 * rate), sample_rate=rate).instrument == "Oboe"


@pytest.mark.parametrize("sound", [np.zeros(1), np.zeros(32_000), np.random.default_rng(0).normal(size=32_000)])
def test_silence_and_hiss_are_no_instrument(sound):
    result = identify(sound, sample_rate=16_000)
    assert (result.instrument, result.midi, result.confidence) == (None, None, 0)
    assert "no instrument" in str(result)


def test_one_instrument_after_another(examples):
    (oboe, rate), (cello, _) = (soundfile.read(examples / f"{name}.flac") for name in ("oboe", "cello"))
    result = identify(np.concatenate([oboe, cello]), sample_rate=rate)
    expected = [("Oboe", note) for note in ("A4", "C#5", "D5")] + [("Cello", note) for note in ("C3", "E3", "G3")]
    assert [(segment.instrument, segment.note) for segment in result.segments] == expected
    assert [segment.start for segment in result.segments[:4]] == pytest.approx([0.1, 0.4, 0.7, 1.9], abs=0.05)
    assert result.instrument == "Cello"
    assert result.to_dict()["segments"][0].keys() >= {"start", "end", "instrument", "midi", "confidence"}
    assert [text.get_text() for text in result.plot().axes[0].get_legend().get_texts()] == ["Cello", "Oboe"]


def test_the_command(examples, tmp_path, capsys):
    files = [str(examples / "oboe.flac"), str(examples / "piano.mid"), str(examples / "piano.flac")]
    assert main(["identify", *files, "--json", "--csv", f"{tmp_path}/all.csv", "--plot", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert [json.loads(line)["instrument"] for line in out.splitlines()] == ["Oboe", "Piano"]
    assert err.count("\n") == 1
    assert "piano.mid: not audio" in err
    assert [row["instrument"] for row in csv.DictReader((tmp_path / "all.csv").read_text().splitlines())] == [
        "Oboe",
        "Piano",
    ]
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["all.csv", "oboe.png", "piano-2.png"]


def test_the_melody_as_midi_and_as_a_table(examples, tmp_path):
    options = ["--midi", f"{tmp_path}/oboe.mid", "--notes-csv", f"{tmp_path}/notes.csv"]
    assert main(["identify", str(examples / "oboe.flac"), *options]) == 0
    (oboe,) = pretty_midi.PrettyMIDI(f"{tmp_path}/oboe.mid").instruments
    assert (oboe.name, oboe.program, [note.pitch for note in oboe.notes]) == ("Oboe", 68, [69, 73, 74])
    assert [note.start for note in oboe.notes] == pytest.approx([0.1, 0.4, 0.7], abs=0.05)
    rows = list(csv.DictReader((tmp_path / "notes.csv").read_text().splitlines()))
    assert [(float(row["start"]), row["note"]) for row in rows] == [
        (pytest.approx(note.start), name) for note, name in zip(oboe.notes, ["A4", "C#5", "D5"], strict=True)
    ]


@pytest.mark.parametrize("name", ["oboe", "cello"])
@pytest.mark.parametrize("cents", [-40, 25, 40])
def test_mistuning_changes_the_cents_alone(examples, name, cents):
    sound, rate = soundfile.read(examples / f"{name}.flac")
    in_tune, mistuned = (identify(sound, sample_rate=rate * 2 ** (off / 1200)) for off in (0, cents))
    assert mistuned.instrument == name.title()
    pitches = [[100 * s.midi + s.cents for s in result.segments] for result in (in_tune, mistuned)]
    assert np.subtract(pitches[1], pitches[0]) == pytest.approx(cents, abs=8)


@pytest.mark.parametrize("hertz", [110, 440, 1000])
def test_a_sine_is_other(hertz):
    result = identify(np.sin(2 * np.pi * hertz * np.arange(32_000) / 16_000), sample_rate=16_000)
    (segment,) = result.segments
    assert (result.instrument, result.family) == ("Other", "other")
    assert frequency(segment.midi + segment.cents / 100) == pytest.approx(hertz, rel=0.006)


@pytest.mark.parametrize("name", ["oboe", "cello"])
def test_a_soloist_over_a_longer_piano_part(examples, name):
    (solo, rate), (piano, _) = (soundfile.read(examples / f"{stem}.flac") for stem in (name, "piano"))
    solo, piano = np.tile(solo, 3), np.tile(piano, 3)
    beside = piano[8 * rate :][: len(solo)]
    beside += solo * beside.std() / solo.std() * 10 ** (3 / 20)
    result = identify(piano, sample_rate=rate)
    assert (result.instrument, result.segments[0].instrument) == (name.title(), "Piano")


@needs_soundfont
@pytest.mark.parametrize(("label", "key"), [("Tuba", 34), ("Bassoon", 41), ("BbTrumpet", 67), ("Flute", 79)])
def test_repeated_staccato_notes_are_separate(label, key):
    starts = 0.2 + 0.25 * np.arange(6)
    result = identify(
        play(label, [pretty_midi.Note(90, key, start, start + 0.12) for start in starts]), sample_rate=RATE
    )
    assert [segment.midi for segment in result.segments] == [key] * 6
    assert [segment.start for segment in result.segments] == pytest.approx(starts, abs=0.07)


@needs_soundfont
def test_wide_vibrato_is_one_note():
    bends = [pretty_midi.PitchBend(int(2048 * np.sin(2 * np.pi * 5.5 * t)), t) for t in np.arange(0, 3, 0.005)]
    result = identify(play("Cello", [pretty_midi.Note(90, 50, 0.2, 3)], bends), sample_rate=RATE)
    assert (result.instrument, [segment.note for segment in result.segments]) == ("Cello", ["D3"])


@pytest.mark.parametrize(
    ("shares", "verdict"),
    [
        ({"Oboe": 0.9, "Flute": 0.1}, "Oboe (90%), C4"),
        (
            {"Horn": 0.4, "Cello": 0.3, "TenorTrombone": 0.2, "Tuba": 0.1},
            "brass (70%), probably Horn or TenorTrombone, C4",
        ),
        ({"Flute": 0.45, "Violin": 0.35, "Voice": 0.2}, "unsure, perhaps Flute or Violin, C4"),
        ({"Kazoo": 0.55, "Ukulele": 0.45}, "unsure, perhaps Kazoo or Ukulele, C4"),
    ],
)
def test_the_table_says_when_it_is_unsure(shares, verdict):
    assert Identification.of(list(shares), np.array(list(shares.values())), 60).verdict == verdict


@needs_soundfont
@pytest.mark.parametrize("label", LABELS)
def test_each_label_on_a_soundfont_that_the_model_never_heard(label):
    program, lowest, highest, _ = (11, 55, 85, "a vibraphone") if label == "Other" else LABELS[label]
    unheard = Path(pretty_midi.__file__).with_name("TimGM6mb.sf2")
    keys = range(lowest, highest, 3)
    notes = samples(unheard, label=label, program=program, keys=keys, dynamics=["mf"], seconds=1, rate=RATE)
    results = [identify(note.sound, sample_rate=RATE) for note in notes]
    assert np.mean([result.instrument == label for result in results]) >= 0.45
    assert np.mean([result.midi == note.midi for note, result in zip(notes, results, strict=True)]) >= 0.9
