"""Render the bundled examples: ``python -m examples.make FluidR3_GM.sf2``."""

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

if __name__ == "__main__":
    for name, (instrument, strikes) in EXAMPLES.items():
        part = pretty_midi.Instrument(INSTRUMENTS[instrument].program)
        for start, length, velocity, keys in strikes:
            part.notes += [pretty_midi.Note(velocity, key, start, start + length) for key in keys]
        sound = synthesise(Path(sys.argv[1]), [part], rate=RATE)[: int((part.get_end_time() + 0.5) * RATE)]
        soundfile.write(Path(__file__).with_name(f"{name}.flac"), sound * (0.7 / np.abs(sound).max()), RATE)
        if name == "piano":
            midi = pretty_midi.PrettyMIDI(resolution=500)
            midi.instruments.append(part)
            midi.write(str(Path(__file__).with_name("piano.mid")))
