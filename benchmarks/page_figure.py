"""Photograph the page with the example recording, for the README."""

from pathlib import Path

from benchmarks.browser import chromium, serving

_RECORDING = Path("examples/piano.flac")
_FIGURE = Path("docs/figures/page.png")


def main() -> None:
    with serving() as (address, _), chromium(_RECORDING) as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(address)
        page.locator("#transcribe input").set_input_files(_RECORDING)
        page.locator("#take .sheet svg").first.wait_for()
        page.locator("#take .position").fill("3")
        page.screenshot(path=_FIGURE)


if __name__ == "__main__":
    main()
