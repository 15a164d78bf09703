import csv
import json

import numpy as np
import pytest
import soundfile

from iowa_instruments import INSTRUMENTS, identify
from iowa_instruments.cli import main
from iowa_instruments.timbre import examples as training_examples
from iowa_instruments.timbre import train
from shared.errors import InputError
from shared.pitch import frequency


@pytest.mark.parametrize(("name", "instrument", "midi"), [("oboe", "Oboe", 74), ("cello", "Cello", 55)])
def test_the_examples(examples, name, instrument, midi):
    result = identify(examples / f"{name}.flac")
    assert (result.instrument, result.midi) == (instrument, midi)
    assert result.probabilities.keys() == INSTRUMENTS.keys()
    assert sum(result.probabilities.values()) == pytest.approx(1, abs=1e-3)
    assert result.confidence == max(result.probabilities.values())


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
    assert [segment.start for segment in result.segments[:4]] == pytest.approx([0.1, 0.4, 0.7, 2], abs=0.1)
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
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all.csv", "oboe.png", "piano-2.png"]


def test_training_examples_sound_at_their_labelled_pitch(data):
    material, right = train.material(data, train.Settings()), []
    for seed in range(30):
        sound, _, pitch = training_examples.example(np.random.default_rng(seed), material)
        key = pitch.max()
        if 20 < key < 60 and (pitch == key).sum() > 15:
            spectrum = np.abs(np.fft.rfft(sound * np.repeat(pitch == key, 320), 32_000))
            multiple = spectrum.argmax() / 2 / frequency(key + 21)
            right.append(abs(multiple / max(1, round(multiple)) - 1) < 0.03)
    assert len(right) > 10
    assert np.mean(right) > 0.85  # noise and neighbouring notes may be louder


def test_a_missing_instrument_stops_training(data):
    with pytest.raises(InputError, match="Oboe"):
        train.material(data, train.Settings(hold_out=("band", "iowa")))
