import http.client
import json
import subprocess
import sys
from io import BytesIO
from urllib.parse import urlsplit

import httpx
import numpy as np
import pytest
from fastapi import UploadFile
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import tonesense
from shared import audio
from tonesense.work import Upload


def outcome(address, path, **files):
    return json.loads(httpx.post(f"{address}api/{path}", files=files, timeout=60).text.splitlines()[-1])


def test_an_upload_gives_what_python_gives(address, examples):
    path = examples / "piano.flac"
    result = outcome(address, "recognize", take=("a.flac", path.read_bytes()))["result"]
    assert result == tonesense.recognize(path).to_dict() | {"file": "a.flac", "damage": None}
    midi = httpx.post(f"{address}api/midi", json=result, timeout=60).content
    assert midi == tonesense.recognize(path).midi()


def test_a_name_is_never_opened_as_a_path(address, examples):
    name = str(examples / "piano.flac")
    assert outcome(address, "recognize", take=(name, b"")) == {"error": f"{name}: the file is empty"}
    assert httpx.post(f"{address}api/recognize", data={"take": name}).status_code == 422


def test_an_upload_that_is_given_up_is_not_heard_to_its_end(examples):
    upload = Upload(UploadFile(BytesIO((examples / "piano.flac").read_bytes()), filename="a.flac"))
    assert upload.read(4) == b"fLaC"
    upload.is_wanted = False
    with pytest.raises(tonesense.InputError):
        tonesense.recognize(upload)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.invalid"}, 403),
        ({"Origin": "http://example.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Length": str(5 * 10**9)}, 413),
        ({"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_a_request_is_refused_by_its_headers_alone(address, headers, status):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=20)
    connection.request("POST", "/api/recognize", headers=headers)
    response = connection.getresponse()
    assert (response.status, list(json.load(response))) == (status, ["error"])


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("score", {"json": {"notes": [{"start": 0, "end": 1, "midi": 5, "velocity": 9}]}}, "notes.0.midi"),
        ("score", {"json": {"notes": [], "key": "H"}}, "key H"),
        ("pages", {"content": b'<!DOCTYPE a [<!ENTITY e "x">]><score-partwise>&e;</score-partwise>'}, "entities"),
    ],
)
def test_bad_input_is_named(address, path, body, cause):
    response = httpx.post(f"{address}api/{path}", timeout=60, **body)
    assert response.status_code == 422
    assert cause in response.json()["error"]


def test_live_sound(address, examples):
    url = address.replace("http", "ws") + "api/listen?rate=16000"
    with pytest.raises(InvalidStatus, match="403"):
        connect(url, origin="http://example.invalid")
    with connect(url) as socket:
        for block in np.array_split(audio.load(examples / "piano.flac", rate=16_000), 200):
            socket.send(block.tobytes())
        socket.send("not samples")
        *answers, last = (json.loads(message) for message in iter_until_error(socket))
    assert {"keys": [45, 60, 64, 67], "chord": "Am7"} in [{"keys": a["keys"], "chord": a["chord"]} for a in answers]
    assert "32-bit floats" in last["error"]


def iter_until_error(socket):
    for message in socket:
        yield message
        if "error" in message:
            return


def test_a_busy_port_is_named(address):
    command = [sys.executable, "-m", "tonesense", "--no-browser", "--port", str(urlsplit(address).port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "is in use" in done.stderr
