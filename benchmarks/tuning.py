"""Play real recordings as if their piano were out of tune, and compare the notes with those of the piano in tune."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

import piano_notes
from piano_notes.evaluation import matching
from piano_notes.live.listener import as_notes
from piano_notes.note_arrays import TIMES, as_array
from shared import audio
from shared.cli import tables
from shared.pitch import A4_HERTZ

RATE = 22_050
# The piano's pitch in Hz, and what the user says that it is.
PITCHES = ((428, 440), (432, 440), (436, 440), (446, 440), (452, 440), (415, 415))


def transcribe(sound: np.ndarray, hertz: float, a4: float) -> tuple[list[np.ndarray], int | None]:
    """The notes of `recognize` and of `Listener` on the unchanged recording's clock, and the tuning that was found."""
    rate = round(RATE * hertz / A4_HERTZ)
    result = piano_notes.recognize(sound, sample_rate=rate, a4=a4)
    listener = piano_notes.Listener(rate, a4=a4)
    systems = [as_array(result.notes), as_array(as_notes(listener.push(sound) + listener.finish()))]
    for notes in systems:
        notes[:, TIMES] *= rate / RATE
    return systems, result.tuning


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder that has performances/ and disklavier/")
    data = parser.parse_args().data
    paths = sorted([*data.glob("performances/*.flac"), *data.glob("disklavier/*.flac")])
    sounds = [audio.load(path, rate=RATE) for path in paths]
    in_tune = [transcribe(sound, A4_HERTZ, A4_HERTZ) for sound in sounds]
    rows = []
    for hertz, a4 in PITCHES:
        cents = 1200 * np.log2(hertz / A4_HERTZ)
        agreements = []
        errors = []
        for sound, (expected, own_tuning) in zip(sounds, in_tune, strict=True):
            found, tuning = transcribe(sound, hertz, a4)
            agreements.append([matching.measure(*pair)["f1"] for pair in zip(expected, found, strict=True)])
            errors.append(np.nan if tuning is None else abs(tuning - own_tuning - cents))
        right_side = ~np.greater(errors, 50)
        file, live = 100 * np.mean(np.compress(right_side, agreements, axis=0), axis=0)
        cells = [f"{hertz} Hz ({cents:+.0f})", str(a4), str(np.count_nonzero(~right_side))]
        rows.append([*cells, f"{file:.1f}", f"{live:.1f}", f"{np.nanmedian(errors):.1f}"])
    print(f"{len(paths)} recordings, whose own tunings are", *sorted(tuning for _, tuning in in_tune))
    header = ["A4 (cents)", "--a4", "A semitone off", "The rest: F1", "Live", "Median error, cents"]
    print(tables.text(header, rows, right=range(1, len(header))))


if __name__ == "__main__":
    main()
