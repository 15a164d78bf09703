import csv
import re
from dataclasses import replace

import pytest
import soundfile
from lxml import etree
from playwright.sync_api import expect
from pypdf import PdfReader

from benchmarks.browser import CHROMIUM, chromium, serving
from shared import audio
from tonesense import recognize

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(examples, tmp_path_factory):
    microphone = tmp_path_factory.mktemp("microphone") / "piano.wav"
    soundfile.write(microphone, audio.load(examples / "piano.flac", rate=48_000), 48_000)
    with chromium(microphone) as own:
        yield own


@pytest.fixture
def page(browser, address):
    """It must raise no error, and ask nothing of any other address."""
    with browser.new_context(permissions=["microphone"], viewport={"width": 1280, "height": 900}) as context:
        own = context.new_page()
        errors, asked = [], []
        own.on("pageerror", errors.append)
        own.on("request", lambda request: asked.append(request.url))
        own.goto(address)
        yield own
        assert not errors
        assert all(re.match("(blob:)?http://127.0.0.1:|data:", url) for url in asked)


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str) or None)


def give(page, chooser, path, name=None):
    file = {"name": name or path.name, "mimeType": "", "buffer": path.read_bytes()}
    page.locator(f"{chooser} input[type=file]").set_input_files(file)


def downloaded(page, name, folder):
    with page.expect_download() as download:
        button(page, name).click()
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def keys_in_csv(page, folder):
    return [int(row["midi"]) for row in csv.DictReader(downloaded(page, "CSV", folder).read_text().splitlines())]


def test_transcribe_and_play(page, examples):
    name = "<img src=x onerror=alert(1)>.flac"
    give(page, "#transcribe", examples / "piano.flac", name)
    expect(page.locator("#take h1")).to_have_text(name)
    expect(page.locator("#take .sheet #n24")).to_be_visible()
    expect(page.locator("img[src=x]")).to_have_count(0)

    page.locator("#take #n3 .notehead").click()
    expect(page.locator("#take .chosen")).to_have_text("F4 at 0:01")
    page.locator("#take .hear").select_option("both")
    page.locator("#take .speed").select_option("0.75")
    button(page, "Loop from here").click()
    button(page, "Play").click()
    expect(page.locator("#take #n10.lit")).to_be_visible()
    button(page, "Loop to here").click()
    expect(page.locator("#take #n3.lit")).to_be_visible()
    expect(button(page, "Stop looping")).to_be_visible()


def test_corrections_reach_every_download_and_outlast_a_reload(page, examples, tmp_path):
    keys = [note.midi for note in recognize(examples / "piano.flac").notes]
    give(page, "#transcribe", examples / "piano.flac")
    roll = page.locator("#take .roll")
    expect(roll).to_be_visible()
    for key in ("ArrowRight", "ArrowUp", "ArrowRight", "Delete", "ArrowRight", "Delete", "Control+z"):
        roll.press(key)
    page.locator("#take .position").fill("0")
    button(page, "Add a note").click()
    button(page, "Lower").click()
    page.locator("[name=time_signature]").select_option("3/4")
    page.locator("[name=key]").select_option("Bb")
    expect(page.locator("#take .keySig .keyAccid").first).to_be_visible()
    page.reload()

    wanted = [59, keys[0] + 1, *keys[2:]]
    assert keys_in_csv(page, tmp_path) == wanted
    assert [note.midi for note in recognize(downloaded(page, "MIDI", tmp_path)).notes] == wanted
    score = etree.parse(downloaded(page, "MusicXML", tmp_path))
    assert (score.findtext(".//beats"), score.findtext(".//fifths")) == ("3", "-2")
    assert score.xpath("//note[@id='n0']/pitch/step/text()") in (["B"], ["C"])
    assert "piano" in PdfReader(downloaded(page, "PDF", tmp_path)).pages[0].extract_text()


def test_practise(page, examples, tmp_path):
    played = recognize(examples / "piano.mid")
    notes = list(played.notes)
    notes[2] = replace(notes[2], midi=63)
    replace(played, notes=tuple(notes), file="<b>mine</b>").write_musicxml(tmp_path / "piece.musicxml")
    page.get_by_role("link", name="Practise").click()
    give(page, ".chooser.score", tmp_path / "piece.musicxml")
    give(page, ".chooser.take", examples / "piano.flac")
    expect(page.locator("#practise .outcome h1")).to_have_text("1 mistake")
    expect(page.locator("#practise .mistakes")).to_contain_text(re.compile("E4 for (Eb|D#)4"))
    page.locator("#mistake-0 .notehead").click()
    expect(button(page, "Pause")).to_be_visible()
    assert etree.parse(downloaded(page, "MusicXML", tmp_path)).xpath("//notehead/text()") == ["diamond"]
    assert "Diamond" in PdfReader(downloaded(page, "PDF", tmp_path)).pages[0].extract_text()


@pytest.mark.parametrize("reloads", [False, True])
def test_listen_live_and_open_the_take(page, tmp_path, reloads):
    page.get_by_role("link", name="Listen live").click()
    button(page, "Start listening").click()
    page.wait_for_function("() => document.querySelector('.chord').textContent === 'Am7'")
    expect(page.locator(".keyboard .down").first).to_be_visible()
    button(page, re.compile("Stop")).click()
    expect(page.locator(".recent li")).to_have_count(1)
    if reloads:
        page.reload()
        page.get_by_role("link", name="Transcribe").click()
        page.locator(".recent a").click()
    else:
        button(page, "Open this take").click()
    assert {45, 60, 64, 67} <= set(keys_in_csv(page, tmp_path))


def test_name_an_instrument(page, tmp_path):
    page.get_by_role("link", name="Name an instrument").click()
    button(page, "Try an example").click()
    expect(page.locator("#instrument .outcome h1")).to_have_text("Cello")
    expect(page.locator(".likeliest li").first).to_contain_text("Cello")
    button(page, "Another recording").click()
    soundfile.write(tmp_path / "silence.wav", [0.0] * 16_000, 16_000)
    give(page, "#instrument", tmp_path / "silence.wav")
    expect(page.locator("#instrument .outcome h1")).to_have_text("No instrument was heard")


def test_what_goes_wrong_is_said_plainly(page, examples):
    error = page.locator("#transcribe .error")
    give(page, "#transcribe", examples / "make.py")
    expect(error).to_contain_text("make.py: not audio")
    page.context.clear_permissions()
    button(page, "Record").click()
    expect(error).to_contain_text("microphone was refused")
    with serving() as (other, _):
        page.goto(other)
    give(page, "#transcribe", examples / "piano.flac")
    expect(error).to_contain_text("tonesense has stopped")
