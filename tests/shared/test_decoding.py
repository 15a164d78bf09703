"""Files that play are read as a player reads them, and what a damaged one lacks is noticed."""

import io
import json
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

import piano_notes
from piano_notes.cli import main
from shared.audio import load
from shared.audio.recording import Recording
from shared.errors import InputError

RATE = 48_000
CODECS = {
    **dict.fromkeys(["wav", "w64"], "pcm_s16le"),
    **dict.fromkeys(["aiff", "au", "caf"], "pcm_s16be"),
    **dict.fromkeys(["opus", "webm"], "libopus"),
    **dict.fromkeys(["flac", "mkv"], "flac"),
    "mp3": "libmp3lame",
    "m4a": "aac",
}


def beeps(seconds):
    """Soft hiss, with a loud beep from half past each second."""
    time = np.arange(seconds * RATE) / RATE
    hiss = np.random.default_rng(0).normal(0, 0.01, len(time))
    return np.float32(hiss + 0.5 * np.sin(2 * np.pi * 880 * time) * (time % 1 >= 0.5) * (time % 1 < 0.7))


def heard(audio):
    """When each beep starts, and what is missing."""
    recording = Recording(audio)
    sound = np.concatenate(list(recording.stream(rate=16_000)))
    loud = np.flatnonzero(np.abs(sound) > 0.25)
    return (loud[np.diff(loud, prepend=-9999) > 1600] / 16_000).tolist(), recording.damage


def every_second(count, first=0.5):
    return pytest.approx((first + np.arange(count)).tolist(), abs=0.03)


def video(path, *tracks, codec="aac", default=0, options=None):
    """Eight seconds of pictures. A track is its sound and a function from a packet's time to where it is put."""
    with av.open(path, "w", container_options=options or {}) as container:
        pictures = container.add_stream("mpeg4", rate=5, width=32, height=32)
        streams = [container.add_stream(codec, rate=RATE, layout="mono") for _ in tracks]
        for number, stream in enumerate(streams):
            stream.disposition = av.stream.Disposition.default if number == default else av.stream.Disposition(0)
        packets = [
            p for _ in range(40) for p in pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "B")))
        ]
        packets += pictures.encode(None)
        for stream, (sound, place) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
            for packet in [*stream.encode(frame), *stream.encode(None)]:
                if (time := place(packet.pts * packet.time_base)) is not None:
                    packet.pts = packet.dts = round(time / packet.time_base)
                    packets.append(packet)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


@pytest.mark.parametrize("ending", CODECS)
def test_a_cut_off_file_gives_what_is_there_and_says_so(tmp_path, encode, ending):
    path = encode(tmp_path / f"a.{ending}", beeps(8), RATE, CODECS[ending])
    assert heard(path) == (every_second(8), None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with pytest.raises(InputError, match=r"cut off|damaged"):
        load(path, rate=16_000)
    if ending != "m4a":  # whose index comes last, so that nothing is left to play
        starts, damage = heard(path)
        assert starts[:3] == every_second(3)
        assert "cut off" in damage


@pytest.mark.parametrize("ending", ["flac", "opus", "webm", "m4a", "mp3"])
def test_a_hole_moves_no_later_sound(tmp_path, encode, ending):
    path = encode(tmp_path / f"a.{ending}", beeps(12), RATE, CODECS[ending])
    content = bytearray(path.read_bytes())
    content[len(content) * 40 // 100 : len(content) * 45 // 100] = bytes(
        len(content) * 45 // 100 - len(content) * 40 // 100
    )
    starts, damage = heard(bytes(content))
    assert "damaged" in damage
    assert starts[:3] == every_second(3)
    if ending != "mp3":  # which has no timestamps
        assert starts[-2:] == every_second(2, first=10.5)


@pytest.mark.parametrize("ending", ["mp3", "opus", "ogg"])
def test_files_joined_end_to_end(tmp_path, encode, ending):
    parts = [tmp_path / f"{name}.{ending}" for name in "ab"]
    for path in parts:
        soundfile.write(path, beeps(3), RATE) if ending == "ogg" else encode(path, beeps(3), RATE, CODECS[ending])
    starts, damage = heard(b"".join(path.read_bytes() for path in parts))
    assert (starts, damage) == (pytest.approx([0.5, 1.5, 2.5, 3.5, 4.5, 5.5], abs=0.09), None)


def test_joined_oggs_of_different_rates_and_codecs(tmp_path, encode):
    soundfile.write(tmp_path / "a.ogg", beeps(2), RATE)
    soundfile.write(tmp_path / "b.ogg", np.outer(beeps(2)[::3], [1, 1]), RATE // 3)
    encode(tmp_path / "c.opus", beeps(2), RATE, "libopus")
    assert heard(b"".join(path.read_bytes() for path in sorted(tmp_path.iterdir()))) == (every_second(6), None)


@pytest.mark.parametrize("after", [bytes(50_000), b"TAG" + b"a title " * 15 + bytes(5)], ids=["zeros", "tag"])
def test_what_follows_an_mp3_is_no_damage(tmp_path, encode, after):
    path = encode(tmp_path / "a.mp3", beeps(3), RATE, "libmp3lame")
    assert heard(path.read_bytes() + after) == (every_second(3), None)


@pytest.mark.parametrize("ending", ["mp3", "opus", "flac"])
def test_a_download_that_stopped_in_a_file_of_full_size(tmp_path, encode, ending):
    content = encode(tmp_path / f"a.{ending}", beeps(6), RATE, CODECS[ending]).read_bytes()
    starts, damage = heard(content[: len(content) * 3 // 5].ljust(len(content), b"\0"))
    assert (starts[:2], "cut off" in damage) == (every_second(2), True)


def test_a_flac_that_was_trimmed_between_two_frames_is_whole(tmp_path, encode):
    path = encode(tmp_path / "a.flac", beeps(6), RATE, "flac")
    with av.open(path) as container:
        end = next(packet.pos for packet in container.demux() if packet.pts > 3 * RATE)
    assert heard(path.read_bytes()[:end]) == (every_second(3), None)


def test_a_wav_whose_header_overstates_its_size_a_little(tmp_path):
    soundfile.write(tmp_path / "a.wav", beeps(3), RATE)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[4:8] = (len(content) - 8 + 148).to_bytes(4, "little")
    assert heard(content) == (every_second(3), None)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "aac", None),
        ("a.mp4", "aac", {"movflags": "frag_keyframe+delay_moov"}),
        ("a.mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", "libopus", None),
        ("a.ts", "aac", None),
    ],
)
def test_sound_that_starts_late_in_a_video(tmp_path, name, codec, options):
    path = video(tmp_path / name, (beeps(3), lambda time: time + 3), codec=codec, options=options)
    assert heard(path) == (every_second(3, first=3.5), None)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_dropout_moves_nothing(tmp_path, name):
    starts, damage = heard(video(tmp_path / name, (beeps(6), lambda time: None if 1.9 < time < 3.9 else time)))
    assert starts == pytest.approx([0.5, 1.5, 4.5, 5.5], abs=0.03)
    assert "missing at 1.9 s" in damage


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_the_default_track_is_taken(tmp_path, name):
    path = video(tmp_path / name, (beeps(1), lambda time: time), (beeps(3), lambda time: time), default=1)
    assert heard(path) == (every_second(3), None)


@pytest.mark.parametrize("form", [bytes, bytearray, memoryview, io.BytesIO])
def test_a_files_bytes(examples, form):
    content = (examples / "piano.flac").read_bytes()
    assert piano_notes.recognize(form(content)).notes == piano_notes.recognize(examples / "piano.flac").notes


def test_an_open_file_is_left_open_and_must_be_binary(examples):
    with (examples / "oboe.flac").open("rb") as file:
        assert len(load(file, rate=16_000)) == len(load(file, rate=16_000)) > 16_000
    with (examples / "oboe.flac").open() as file, pytest.raises(InputError, match="binary"):
        load(file, rate=16_000)


def test_the_command_gives_the_notes_of_an_incomplete_file_and_fails(examples, tmp_path, capsys):
    content = (examples / "piano.flac").read_bytes()
    (tmp_path / "cut.flac").write_bytes(content[: len(content) // 2])
    assert main(["recognize", str(tmp_path / "cut.flac"), "--json", "--midi", str(tmp_path / "cut.mid")]) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["incomplete"] is True
    assert [note["name"] for note in json.loads(out)["notes"][:4]] == ["C4", "D4", "E4", "F4"]
    assert (err.count("\n"), "cut.flac: is cut off" in err, (tmp_path / "cut.mid").exists()) == (1, True, True)
