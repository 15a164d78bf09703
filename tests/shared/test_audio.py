import numpy as np
import pytest
import soundfile

from shared.audio import load, stream
from shared.errors import InputError


def burst(rate):
    """Three seconds, with 440 Hz in the middle one."""
    time = np.arange(3 * rate) / rate
    return 0.5 * np.sin(2 * np.pi * 440 * time) * np.sin(np.pi * np.clip(time - 1, 0, 1)) ** 2


def assert_is_burst(sound, tolerance):
    assert sound.dtype == np.float32
    assert abs(len(sound) - 48_000) < 1000
    np.testing.assert_allclose(sound[:47_000], burst(16_000)[:47_000], atol=tolerance)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_16", 8_000, 1),
        ("a.wav", "PCM_U8", 22_050, 2),
        ("a.wav", "FLOAT", 192_000, 2),
        ("a.wav", "PCM_24", 48_000, 8),
        ("a.wav", "PCM_16", 48_000, 18),
        ("a.aiff", "PCM_24", 44_100, 2),
        ("a.flac", "PCM_16", 96_000, 6),
        ("a.ogg", "VORBIS", 44_100, 2),
        ("é [1]: 100%.WAV", "PCM_16", 44_100, 1),
    ],
)
def test_formats_rates_and_channels(tmp_path, name, subtype, rate, channels):
    soundfile.write(tmp_path / name, np.tile(burst(rate)[:, None], channels), rate, subtype)
    assert_is_burst(load(tmp_path / name, rate=16_000), 0.02)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.opus", "libopus")])
def test_lossy_files_keep_their_timing(tmp_path, encode, name, codec):
    assert_is_burst(load(encode(tmp_path / name, burst(48_000), 48_000, codec), rate=16_000), 0.05)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: np.stack([x, x]),
        lambda x: np.stack([x, x], axis=1),
        lambda x: (x * 2**15).astype(np.int16),
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 128 + 128.5).astype(np.uint8),
    ],
)
def test_arrays(convert):
    assert_is_burst(load(convert(burst(44_100)), rate=16_000, sample_rate=44_100), 0.01)


def test_channels_out_of_phase_do_not_cancel():
    assert_is_burst(load(np.stack([burst(16_000), -burst(16_000)]), rate=16_000, sample_rate=16_000), 1e-4)


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        (np.zeros(100), None, "sample_rate"),
        (np.zeros(100), "16000", "sample_rate"),
        ((np.zeros(100), 16_000), None, "not this tuple"),
        (["a.wav", "b.wav"], None, "one path"),
        (np.full(100, np.nan), 16_000, "NaN"),
        (np.zeros(0), 16_000, "no samples"),
        (np.zeros((2, 2, 100)), 16_000, "dimensions"),
        (np.zeros(100), 44.1, "sample rate"),
        (np.zeros((100, 100)), 16_000, "channels"),
    ],
)
def test_bad_arrays(array, rate, cause):
    with pytest.raises(InputError, match=cause):
        load(array, rate=16_000, sample_rate=rate)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"a letter " * 50, "not audio")]
)
def test_bad_files(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "take.wav").write_bytes(content)
    with pytest.raises(InputError, match=f"take.wav: .*{cause}"):
        load(tmp_path / "take.wav", rate=16_000)


def test_a_wav_of_unknown_length_is_whole(tmp_path):
    soundfile.write(tmp_path / "piped.wav", burst(16_000), 16_000)
    content = bytearray((tmp_path / "piped.wav").read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "piped.wav").write_bytes(content)
    assert_is_burst(load(tmp_path / "piped.wav", rate=16_000), 1e-3)


@pytest.mark.parametrize("after", [b"", b"ID3\x03" + bytes(9000)])
def test_a_wav_is_read_to_the_end_of_its_sound(tmp_path, after):
    soundfile.write(tmp_path / "a.wav", burst(16_000), 16_000)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    if not after:  # the header was last written after a second
        content[4:8], content[40:44] = (32_036).to_bytes(4, "little"), (32_000).to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(content + after)
    assert_is_burst(load(tmp_path / "a.wav", rate=16_000), 1e-3)


def test_channels_that_go_out_of_phase_midway():
    sound = np.concatenate([np.outer(np.tile(burst(48_000), 3), [1, 1]), np.outer(burst(48_000), [1, -1])])
    assert_is_burst(load(sound, rate=16_000, sample_rate=48_000)[9 * 16_000 :], 1e-3)


def test_a_tag_that_is_not_utf_8(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 16_000, 1) as file:
        file.title = "Etude"
        file.write(burst(16_000))
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"Etude", "Étude".encode("latin-1")))
    assert_is_burst(load(tmp_path / "a.wav", rate=16_000), 1e-3)


def test_a_recording_past_the_limit_is_refused_at_its_first_block(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(25 * 3600 * 1000, np.int16), 1000, "PCM_U8")
    with pytest.raises(InputError, match="over 24 hours"):
        next(stream(tmp_path / "a.wav", rate=16_000))


def test_a_name_is_never_a_url(tmp_path, serve):
    soundfile.write(tmp_path / "a.wav", burst(8000), 8000)
    url, asked = serve(tmp_path)
    (tmp_path / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{url}/a.wav\n#EXT-X-ENDLIST\n")
    for name in (f"{url}/a.wav", f"file:{tmp_path}/a.wav", f"concat:{tmp_path}/a.wav", tmp_path / "list.m3u8"):
        with pytest.raises(InputError):
            load(name, rate=16_000)
    assert not asked


def test_a_playlist_opens_no_other_file(tmp_path):
    soundfile.write(tmp_path / "other.wav", burst(8000), 8000)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="not audio"):
        load(tmp_path / "list.wav", rate=16_000)
