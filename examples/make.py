"""Render the bundled examples and the page's sounds: ``python -m examples.make FluidR3_GM.sf2``."""

import sys
from pathlib import Path

import numpy as np
import pretty_midi
import soundfile

from iowa_instruments import INSTRUMENTS
from shared.data.soundfont import synthesise

RATE = 22_050
# Start and length in seconds, velocity, keys: a rising line, then C, G/B, Am7, F, G7, C.
PIANO = [
    (0.3, 0.35, 64, [60]),
    (0.7, 0.35, 70, [62]),
    (1.1, 0.35, 76, [64]),
    (1.5, 0.35, 82, [65]),
    (1.9, 0.7, 88, [48, 64, 67]),
    (2.7, 0.7, 80, [47, 62, 67]),
    (3.5, 0.7, 76, [45, 60, 64, 67]),
    (4.3, 0.7, 84, [53, 60, 69]),
    (5.1, 0.7, 92, [55, 62, 65, 71]),
    (5.9, 1.2, 72, [48, 64, 67, 72]),
]
EXAMPLES = {
    "piano": ("Piano", PIANO),
    "oboe": ("Oboe", [(0.1, 0.3, 90, [69]), (0.4, 0.3, 90, [73]), (0.7, 0.6, 90, [74])]),
    "cello": ("Cello", [(0.1, 0.4, 90, [48]), (0.5, 0.4, 90, [52]), (0.9, 1.0, 95, [55])]),
}

SOUNDS = Path(__file__).parent.with_name("tonesense") / "static/sounds"
# As tonesense/static/js/piano.js expects them: every fourth key, each in a slot of so many seconds.
SAMPLED_KEYS = range(23, 109, 4)
SLOT = 4
HELD = 3.5
PEAK = 0.7


def rendered(soundfont: Path, part: pretty_midi.Instrument) -> np.ndarray:
    sound = synthesise(soundfont, [part], rate=RATE)[: int((part.get_end_time() + 0.5) * RATE)]
    return sound * (PEAK / np.abs(sound).max())


def main(soundfont: Path) -> None:
    for name, (instrument, strikes) in EXAMPLES.items():
        part = pretty_midi.Instrument(INSTRUMENTS[instrument].program)
        for start, length, velocity, keys in strikes:
            part.notes += [pretty_midi.Note(velocity, key, start, start + length) for key in keys]
        sound = rendered(soundfont, part)
        soundfile.write(Path(__file__).with_name(f"{name}.flac"), sound, RATE)
        if name != "oboe":
            soundfile.write(SOUNDS / f"{name}.mp3", sound, RATE)
        if name == "piano":
            midi = pretty_midi.PrettyMIDI(resolution=500)
            midi.instruments.append(part)
            midi.write(str(Path(__file__).with_name("piano.mid")))
    part = pretty_midi.Instrument(INSTRUMENTS["Piano"].program)
    part.notes = [pretty_midi.Note(85, key, SLOT * slot, SLOT * slot + HELD) for slot, key in enumerate(SAMPLED_KEYS)]
    soundfile.write(SOUNDS / "keys.mp3", rendered(soundfont, part), RATE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
