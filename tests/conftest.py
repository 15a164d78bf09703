import csv
import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import numpy as np
import pretty_midi
import pytest
import soundfile
from hypothesis import settings

from iowa_instruments import INSTRUMENTS
from shared.pitch import frequency, note_name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def encode():
    """Write (samples,) or (samples, 2) floats with one of FFmpeg's encoders."""

    def write(path, sound, rate, codec):
        sound = np.asarray(sound, np.float32).reshape(len(sound), -1)
        layout = "mono" if sound.shape[1] == 1 else "stereo"
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codec, rate=rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(sound.reshape(1, -1), format="flt", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return path

    return write


@pytest.fixture
def serve():
    """Serve a folder on this machine. Returns its URL, and the list of paths asked of it."""
    servers = []

    def start(folder):
        asked = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                asked.append(self.path)

            def log_error(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A miniature data folder of synthetic sounds."""
    folder, rng, rate, rows = tmp_path_factory.mktemp("data"), np.random.default_rng(0), 16_000, []
    time = np.arange(2 * rate) / rate

    def add(path, sound, kind, corpus, label, midi=""):
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if kind == "midi":
            sound.write(str(file))
        else:
            soundfile.write(file, 0.7 * sound / np.abs(sound).max(), rate)
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        rows.append([path, kind, corpus, label, midi, "mf", "CC0", f"http://127.0.0.1/{path}", digest])

    def tone(midi, decay):
        partials = [k for k in range(1, 9) if k * frequency(midi) < rate / 2]
        return sum(rng.uniform(0.5, 1) / k * np.sin(2 * np.pi * k * frequency(midi) * time) for k in partials) * np.exp(
            -decay * time
        )

    for corpus in ("grand", "upright"):
        for midi in range(24, 109, 6):
            add(f"pianos/{corpus}/{midi}.wav", tone(midi, 2), "note", corpus, "Piano", midi)
    for label in sorted(INSTRUMENTS.keys() - {"Piano"}):
        for midi in (60, 62):
            add(f"instruments/band/{label}/{midi}.wav", tone(midi, 0), "note", "band", label, midi)
    for label in INSTRUMENTS:
        for midi in (48, 55, 62, 69):
            add(f"iowa/{label}/{label}.mf.{note_name(midi)}.wav", tone(midi, 1), "note", "iowa", label, midi)
    for name in ("drizzle", "shower", "storm", "forest-rain"):  # the last is on the held-out list
        add(f"noise/rain/{name}.wav", rng.normal(size=2 * rate), "noise", "weather", "rain")
    add("rooms/hall.wav", rng.normal(size=len(time)) * np.exp(-20 * time), "room", "halls", "room")
    score, piano = pretty_midi.PrettyMIDI(), pretty_midi.Instrument(0)
    piano.notes = [pretty_midi.Note(70, 48 + i % 24, i / 4, i / 4 + 0.4) for i in range(80)]
    score.instruments.append(piano)
    add("midi/scale.mid", score, "midi", "scales", "Piano")

    with (folder / "index.csv").open("w", newline="") as file:
        header = ["path", "kind", "corpus", "label", "midi", "dynamic", "license", "url", "sha256"]
        csv.writer(file).writerows([header, *rows])
    return folder
