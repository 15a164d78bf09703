"""How long a person waits on the page, in Chromium, with real recordings. It can also photograph each state."""

import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from playwright.sync_api import Page

from benchmarks.browser import chromium, serving
from shared import audio
from shared.cli import tables

_RATE = 48_000
_SIZES = {"desk": {"width": 1280, "height": 900}, "tablet": {"width": 768, "height": 1024}}
_LONGEST_WAIT = 600_000  # milliseconds
_LIVE_SECONDS = 15
_PIECE = "mz_331_3_ENSTDkCl"
# The milliseconds between frames, while the roll is scrolled from end to end.
_SCROLL = """async () => {
    const roll = document.querySelector('#take .roll');
    const times = [];
    for (let frame = 0; frame < 240; frame++) {
        roll.scrollLeft = roll.scrollWidth * frame / 240;
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
}"""
# The milliseconds from when the page got each onset's sample to when it lit the key.
_WATCH_SOCKET = """() => {
    window.delays = [];
    const send = WebSocket.prototype.send;
    let seconds = 0;
    let origin = Infinity;
    WebSocket.prototype.send = function (samples) {
        if (!seconds) this.addEventListener('message', ({data}) => {
            const strikes = JSON.parse(data).events.filter(({event}) => event === 'on');
            delays.push(...strikes.map(({time}) => performance.now() - origin - 1000 * time));
        });
        seconds += samples.length / new URL(this.url).searchParams.get('rate');
        origin = Math.min(origin, performance.now() - 1000 * seconds);
        send.call(this, samples);
    };
}"""
Row = tuple[str, str]
Photograph = Callable[[str], None]


def _waited(page: Page, selector: str, since: float) -> str:
    page.locator(selector).first.wait_for(state="attached" if "[hidden]" in selector else "visible")
    return f"{time.perf_counter() - since:.1f} s"


def _transcribe(page: Page, path: Path, photograph: Photograph) -> Iterator[Row]:
    page.get_by_role("link", name="Transcribe").click()
    photograph("start")
    started = time.perf_counter()
    page.locator("#transcribe input").set_input_files(path)
    yield f"{path.stem}: roll", _waited(page, "#take canvas", started)
    yield f"{path.stem}: first page", _waited(page, "#take .sheet svg", started)
    yield f"{path.stem}: 95th percentile of a frame in scrolling", f"{np.quantile(page.evaluate(_SCROLL), 0.95):.0f} ms"
    started = time.perf_counter()
    page.locator("[name=key]").select_option("F#")
    yield f"{path.stem}: the score in another key", _waited(page, ".engraving .working[hidden]", started)
    page.get_by_role("button", name="Undo").click()
    page.locator("#take .engraving .working").wait_for(state="hidden")
    page.locator("#take .position").fill("3")
    page.locator("#take .roll").press("ArrowRight")
    photograph(path.stem)


def _practise(page: Page, data: Path, photograph: Photograph) -> Iterator[Row]:
    folder = data / "played-scores/Beethoven-Sonatas-1-1"
    page.get_by_role("link", name="Practise").click()
    page.locator(".chooser.score input").set_input_files(folder / "score.musicxml")
    photograph("practise-start")
    started = time.perf_counter()
    page.locator(".chooser.take input").set_input_files(folder / "performance.mid")
    yield "Practise, a sonata movement as MIDI: marked score", _waited(page, "#practise .sheet svg", started)
    page.locator(".mistakes button").nth(1).click()
    photograph("practise")


def _live(page: Page, photograph: Photograph) -> Iterator[Row]:
    page.get_by_role("link", name="Listen live").click()
    page.evaluate(_WATCH_SOCKET)
    page.get_by_role("button", name="Start listening").click()
    page.wait_for_timeout(1000 * _LIVE_SECONDS)
    median, slow = np.quantile(page.evaluate("delays"), (0.5, 0.95))
    photograph("live")
    page.get_by_role("button", name="Stop").click()
    yield "Live: median and 95th percentile until a key lights", f"{median:.0f} ms, {slow:.0f} ms"


def _instrument(page: Page, data: Path, photograph: Photograph) -> Iterator[Row]:
    page.get_by_role("link", name="Name an instrument").click()
    started = time.perf_counter()
    page.locator("#instrument input[type=file]").set_input_files(max((data / "solos/Violin").iterdir()))
    yield "An instrument", _waited(page, "#instrument .outcome", started)
    photograph("instrument")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--minutes", type=int, nargs="+", default=[3, 60])
    parser.add_argument("--screenshots", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    recordings = sorted((arguments.data / "disklavier").glob("*.flac"), key=lambda path: path.stem != _PIECE)
    sound = np.concatenate([audio.load(path, rate=_RATE) for path in recordings])
    with TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{minutes} minutes.wav" for minutes in arguments.minutes]
        for path, minutes in zip(paths, arguments.minutes, strict=True):
            soundfile.write(path, np.resize(sound, 60 * minutes * _RATE), _RATE)
        with serving() as (address, _), chromium(paths[0]) as browser:
            page = browser.new_page(permissions=["microphone"], viewport=_SIZES["desk"])
            page.set_default_timeout(_LONGEST_WAIT)
            page.goto(address)
            page.wait_for_timeout(2000)  # in which a person finds a file

            def photograph(name: str) -> None:
                for label, size in reversed(_SIZES.items() if arguments.screenshots else {}):
                    page.set_viewport_size(size)
                    page.wait_for_timeout(300)
                    page.screenshot(path=arguments.screenshots / f"{name}-{label}.png")

            rows = [row for path in paths for row in _transcribe(page, path, photograph)]
            rows += _practise(page, arguments.data, photograph)
            rows += _live(page, photograph)
            rows += _instrument(page, arguments.data, photograph)
    print(tables.text(("Wait", "Time"), rows, right=(1,)))


if __name__ == "__main__":
    main()
