import io
import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from piano_notes import Event, InputError, Listener
from piano_notes.cli import main
from piano_notes.live.display import Display
from piano_notes.live.listener import as_notes
from piano_notes.notation.midi_reader import read_midi
from shared.cli import program


@pytest.fixture(scope="module")
def take(examples):
    return soundfile.read(examples / "piano.flac", dtype="int16")


def events_of(blocks, rate):
    listener = Listener(rate)
    return [event for block in blocks for event in listener.push(block)] + listener.finish()


def test_the_example(take, examples):
    truth = sorted((key, start) for start, _, key, _ in read_midi(examples / "piano.mid"))
    notes = as_notes(events_of([take[0]], take[1]))
    np.testing.assert_allclose(sorted((note.midi, note.start) for note in notes), truth, atol=0.03)


@settings(max_examples=12)
@given(st.lists(st.integers(0, 70_000), max_size=40) | st.integers(50, 900).map(lambda n: range(0, 70_000, n)))
def test_block_sizes_never_change_the_events(take, cuts):
    sound, rate = take[0][:70_000], take[1]
    assert events_of(np.split(sound, sorted(cuts)), rate) == events_of([sound], rate)


def test_nor_do_they_with_channels_out_of_phase(take):
    sound = take[0][:40_000, None] * [1, -1] / 32768 + np.random.default_rng(0).normal(0, 1e-3, (40_000, 2))
    assert len(whole := events_of([sound], take[1])) >= 8
    assert events_of(np.array_split(sound, 301), take[1]) == whole


def test_the_take_is_saved_when_its_last_events_cannot_be_printed(take, tmp_path, monkeypatch):
    def show(text):
        if '"off"' in text:
            raise InputError("standard output: gone")
        return True

    monkeypatch.setattr(program, "show", show)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(take[0][:12_000].tobytes()))))
    assert main(["listen", "-", "--rate", "22050", "--json", "--midi", str(tmp_path / "take.mid")]) == 1
    assert read_midi(tmp_path / "take.mid")[:, 2].tolist() == [60]


def test_a_note_is_given_before_160_ms_more_have_been_heard(take):
    (sound, rate), waits = take, []
    listener = Listener(rate)
    for start in range(0, len(sound), 100):
        waits += [(start + 100) / rate - e.time for e in listener.push(sound[start : start + 100]) if e.event == "on"]
    assert len(waits) > 20
    assert max(waits) < 0.16


def test_ctrl_c_saves_the_take_that_was_printed(take, examples, tmp_path):
    command = [sys.executable, "-m", "piano_notes", "listen", "-", "--rate", "22050", "--json", "--midi"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": examples.parent}
    with subprocess.Popen([*command, tmp_path / "take.mid"], **pipes) as process:
        process.stdin.write(take[0][:39_000].tobytes())
        process.stdin.flush()
        events = []
        while sum(event["event"] == "on" for event in events) < 4:
            events.append(json.loads(process.stdout.readline()))
        process.send_signal(signal.SIGINT)
        events += map(json.loads, process.stdout)
    assert process.returncode == 0
    assert events[0].keys() == {"event", "time", "midi", "velocity"}
    assert sorted(event["midi"] for event in events if event["event"] == "off") == [60, 62, 64, 65]
    assert read_midi(tmp_path / "take.mid")[:, 2].tolist() == [60, 62, 64, 65]


def test_an_earlier_take_is_kept(tmp_path, capsys):
    (tmp_path / "take.mid").write_text("yesterday")
    assert main(["listen", "-", "--midi", str(tmp_path / "take.mid")]) == 1
    assert "earlier take" in capsys.readouterr().err
    assert (tmp_path / "take.mid").read_text() == "yesterday"


def test_a_killed_take_is_on_disk(take, examples, tmp_path):
    path = tmp_path / "take.mid"
    command = [sys.executable, "-m", "piano_notes", "listen", "-", "--rate", "22050", "--json", "--midi", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=examples.parent) as process:
        process.stdin.write(take[0][:39_000].tobytes())
        process.stdin.flush()
        process.stdout.readline()
        assert main(["listen", "-", "--midi", str(path)]) == 1
        for _ in range(300):
            if len(read_midi(path)) == 4:
                break
            time.sleep(0.1)
        process.kill()
    expected = read_midi(examples / "piano.mid")[:4]
    np.testing.assert_allclose(read_midi(path)[:, [0, 2]], expected[:, [0, 2]], atol=0.03)


@pytest.mark.parametrize("earlier", [None, b"yesterday"])
def test_silence_leaves_no_take_and_replaces_none(tmp_path, monkeypatch, earlier):
    if earlier:
        (tmp_path / "take.mid").write_bytes(earlier)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(bytes(50_000)))))
    assert main(["listen", "-", "--json", "--midi", str(tmp_path / "take.mid"), "--force"]) == 0
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ([earlier] if earlier else [])


def plug_in(monkeypatch, *arrivals):
    """A microphone that gives each (samples, time, whether input was lost before it) on its second channel."""
    device = {"index": 3, "name": "USB", "max_input_channels": 2, "default_samplerate": 22050.0}

    @contextmanager
    def stream(rate, size, index, channels, *, callback, **_):
        assert (rate, index, channels) == (22_050, 3, 2)
        for samples, seconds, lost in arrivals:
            clock, status = SimpleNamespace(inputBufferAdcTime=seconds), SimpleNamespace(input_overflow=lost)
            callback(np.float32(samples[:, None] * [0, 1e-5]), len(samples), clock, status)
        yield

    fake = SimpleNamespace(
        query_devices=lambda *a: device if a else [device], InputStream=stream, PortAudioError=OSError
    )
    monkeypatch.setitem(sys.modules, "sounddevice", fake)


def test_lost_input_is_reported_and_later_times_stay_right(take, examples, monkeypatch, capsys):
    sound, rate = take
    plug_in(monkeypatch, (sound[:rate], 50, False), (sound[2 * rate :], 52, True))
    main(["listen", "--json"])
    out, err = capsys.readouterr()
    assert "Lost 1000 ms of microphone input at 1.0 s" in err
    last = max(event["time"] for event in map(json.loads, out.splitlines()) if event["event"] == "on")
    assert last == pytest.approx(read_midi(examples / "piano.mid")[-1, 0], abs=0.03)


def test_a_microphone_on_the_second_channel(take, monkeypatch, capsys):
    plug_in(monkeypatch, (take[0][:39_000], 1, False))
    assert main(["listen", "--device", "USB"]) == 1
    out, err = capsys.readouterr()
    assert [line.split()[-1] for line in out.splitlines()] == ["C4", "D4", "E4", "F4"]
    assert "USB: has stopped giving sound" in err


def test_no_microphone_says_what_to_do(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sounddevice", SimpleNamespace(query_devices=list))
    assert main(["listen"]) == 1
    assert "no microphone was found. Plug one in" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert main(["listen"]) == 1
    assert "pip install '.[live]'" in capsys.readouterr().err


def test_the_display_names_the_chord():
    display = Display(silent=True)
    display.update([*(Event("on", 0, key, 64) for key in (57, 60, 62, 64)), Event("off", 1, 62, 64)])
    assert "A3 C4 E4  (Am)" in display.picture().plain
