"""Files as users bring them give what the clean file gives."""

import av
import numpy as np
import pytest
import soundfile
import soxr

from iowa_instruments import identify
from piano_notes import recognize
from piano_notes.evaluation.matching import measure
from piano_notes.note_arrays import as_array


def saved(name, subtype, rate=44_100, change=lambda x: x):
    def write(folder, sound):
        soundfile.write(folder / name, change(soxr.resample(sound, 22_050, rate)), rate, subtype, format=kind)
        return folder / name

    kind = "AIFF" if name.endswith("aif") else "WAV"
    return write


def muxed(name, codec, pictures=None, still=False):
    def write(folder, sound):
        with av.open(folder / name, "w") as container:
            if pictures:
                video = container.add_stream(pictures, rate=25, width=32, height=32)
                if still:
                    video.cctx.pix_fmt, video.disposition = "rgb24", av.stream.Disposition.attached_pic
            track = container.add_stream(codec, rate=48_000, layout="mono")
            if pictures:
                for _ in range(1 if still else 25):
                    container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
                container.mux(video.encode(None))
            frame = av.AudioFrame.from_ndarray(soxr.resample(sound, 22_050, 48_000)[None], "flt", "mono")
            frame.sample_rate, frame.pts = 48_000, 0
            container.mux([*track.encode(frame), *track.encode(None)])
        return folder / name

    return write


WHOLE = {
    "float at 192 kHz": saved("a.wav", "FLOAT", 192_000),
    "24-bit AIFF": saved("a.aif", "PCM_24"),
    "an odd name": saved("Étude [1] (50%d).MP3", "PCM_24"),
    "out of phase": saved("a.wav", "PCM_24", change=lambda x: x[:, None] * [1, -1]),
    "one channel of two": saved("a.wav", "PCM_24", change=lambda x: x[:, None] * [0, 1]),
    "one channel of 16": saved("a.wav", "PCM_24", change=lambda x: x[:, None] * np.eye(16)[11]),
    "very quiet": saved("a.wav", "FLOAT", change=lambda x: x / 1000),
    "a DC offset": saved("a.wav", "PCM_24", change=lambda x: x / 10 + 0.4),
}
LOSSY = {
    "8 bits": saved("a.wav", "PCM_U8"),
    "8 kHz": saved("a.wav", "PCM_16", 8000),
    "clipped": saved("a.wav", "PCM_16", change=lambda x: (2.5 * x).clip(-1, 1)),
    "M4A": muxed("a.m4a", "aac"),
    "Opus": muxed("a.opus", "libopus"),
    "video": muxed("a.mp4", "aac", "mpeg4"),
    "MP3 with a cover": muxed("a.mp3", "libmp3lame", "png", still=True),
}


@pytest.mark.parametrize("form", WHOLE | LOSSY)
def test_the_notes(form, examples, tmp_path):
    clean = as_array(recognize(examples / "piano.flac").notes)
    path = (WHOLE | LOSSY)[form](tmp_path, soundfile.read(examples / "piano.flac", dtype="float32")[0])
    found = as_array(recognize(path).notes)
    assert measure(clean, found)["f1"] >= 0.95
    if form in WHOLE:
        np.testing.assert_allclose(*(s[np.lexsort((s[:, 0], s[:, 2]))][:, :3] for s in (found, clean)), atol=0.021)


@pytest.mark.parametrize("form", WHOLE | LOSSY)
def test_the_instrument(form, examples, tmp_path):
    result = identify((WHOLE | LOSSY)[form](tmp_path, soundfile.read(examples / "cello.flac", dtype="float32")[0]))
    assert (result.instrument, [segment.note for segment in result.segments]) == ("Cello", ["C3", "E3", "G3"])
