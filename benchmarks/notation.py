"""The share of right note values in scores of simple pieces, played with human timing and heard by the model."""

from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

import numpy as np
import verovio
from music21 import converter, corpus, stream

import piano_notes
from benchmarks.piano_sets import HELD_OUT_PIANO, RATE, read_piano
from piano_notes.evaluation.matching import match
from piano_notes.keyboard.voicing import Voicing
from piano_notes.notation.rhythm import TICKS, estimate
from piano_notes.notation.voices import write_out
from piano_notes.note_arrays import as_array, playable
from shared.cli import tables
from shared.data import augment

# Pieces of music21's corpus, with their first bars and their quarter notes a minute.
# The last four played no part in writing the rules.
PIECES = {
    "scale": (8, 88),
    "chords": (8, 80),
    "bach/bwv66.6": (9, 76),
    "mozart/k545/movement1_exposition": (12, 120),
    "minuet": (16, 116),
    "jig": (8, 105),
    "bach/bwv269": (16, 92),
    "bach/bwv347": (12, 72),
    "bach/bwv253": (10, 84),
    "bach/bwv846": (12, 70),
    "ode": (8, 108),
    "variations": (8, 96),
    "bach/bwv294": (10, 80),
    "bach/bwv307": (10, 74),
}
_OWN = {
    "scale": (
        "4/4 d4 e8 f# g a b c'# d'4 c'#8 b a g f# e " * 2 + "d1",
        "4/4 D4 E8 F# G A B c# d4 c#8 B A G F# E " * 2 + "D1",
    ),
    "chords": (
        "4/4 a2 b- a g a4 a b- g a1",
        "4/4 f2 f f e f4 f g e f1",
        "4/4 c2 d c c c4 d d c c1",
        "4/4 FF2 BB- C C F4 D BB- C FF1",
    ),
    "minuet": (  # Petzold
        "3/4 d'4 g8 a b c' d'4 g g e' c'8 d' e' f'# g'4 g g c' d'8 c' b a b4 c'8 b a g f#4 g8 a b g a2.",
        "3/4 G2 A4 B2. c B A G d4 B G d D8 c B A",
    ),
    "ode": (  # Beethoven
        "4/4 f#4 f# g a a g f# e d d e f# f#4. e8 e2 f#4 f# g a a g f# e d d e f# e4. d8 d2",
        "4/4 D1 AA F#2 D A AA D1 AA F#2 D AA D",
    ),
    "variations": (  # the theme of Mozart's K. 265
        "2/4 c'4 c' g' g' a' a' g' g' f' f' e' e' d' d'8. e'16 c'2",
        "2/4 C4 c e c f c e c d B c A F G C2",
    ),
    "jig": (
        "6/8 g4 g8 a4 a8 b d' b g4. g4 g8 a4 a8 b4. g g4 g8 a4 a8 b d' b g4. e' a4 c'8 b4. g",
        "6/8 GG4. D G GG GG D G GG GG D G GG C D G GG",
    ),
}
RUBATO = {"steady": 0.04, "heavy rubato": 0.25}  # how far the tempo wanders, as a standard deviation of its log


def written(name: str) -> np.ndarray:
    """(notes, 3): start and length in quarters, and key."""
    if name in _OWN:
        piece = stream.Score([converter.parse(f"tinyNotation: {line}") for line in _OWN[name]])
    else:
        piece = corpus.parse(name).measures(0, PIECES[name][0])
    notes = [n for part in piece.parts for n in part.stripTies().flatten().notes if n.quarterLength]
    longest: dict[tuple[float, int], float] = {}
    for n in sorted(notes, key=lambda n: n.quarterLength):
        longest |= {(float(n.offset), p.midi): float(n.quarterLength) for p in n.pitches}
    return np.array([(start, length, key) for (start, key), length in sorted(longest.items())])


def perform(rng: np.random.Generator, notes: np.ndarray, tempo: float, rubato: float) -> np.ndarray:
    """A tempo that wanders and slows at the end, 15 ms of unevenness, and keys held for 80 to 100% of their value."""
    quarters = np.arange(0, (notes[:, 0] + notes[:, 1]).max() + 1, 0.25)
    pace = np.interp(
        quarters, np.arange(0, quarters[-1] + 4, 3), rng.normal(0, rubato, len(np.arange(0, quarters[-1] + 4, 3)))
    )
    pace += 0.2 * np.clip((quarters - notes[-1, 0]) / 4 + 1, 0, 1)
    seconds = 0.6 + np.cumsum(np.exp(pace) * 15 / tempo)
    starts, ends = (np.interp(at, quarters, seconds) for at in (notes[:, 0], notes[:, 0] + notes[:, 1]))
    _, strike = np.unique(notes[:, 0], return_inverse=True)
    starts += rng.normal(0, 0.012, len(notes))[strike] + rng.normal(0, 0.009, len(notes))
    ends = starts + (ends - starts) * rng.uniform(0.8, 1.0, len(notes))
    return np.column_stack([starts, ends, notes[:, 2], rng.normal(68, 7, len(notes))])


def right_values(
    notes: np.ndarray, played: np.ndarray, heard: tuple[piano_notes.Note, ...], **options: float
) -> tuple[float, str]:
    """The share of the piece's notes that were heard and given their written length, and the metre that was found."""
    rhythm = estimate(heard, **options)
    lengths = {
        (c.start, key): (c.end - c.start) / TICKS * rhythm.metre.quarters for c in write_out(rhythm) for key in c.keys
    }
    places = {note: place for place, group in zip(rhythm.places, rhythm.groups, strict=True) for note in group}
    pairs = match(played, as_array(heard)).T
    return sum(np.isclose(lengths[places[heard[j]], heard[j].midi], notes[i, 1]) for i, j in pairs) / len(notes), str(
        rhythm.metre
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--out", type=Path, help="a folder for each piece's first take, as MusicXML and engraved as SVG"
    )
    arguments = parser.parse_args()
    piano, rows, means = read_piano(arguments.data, HELD_OUT_PIANO), [], []
    for name, (_, tempo) in PIECES.items():
        notes, shares, metres = written(name), [], Counter()
        for rubato in RUBATO.values():
            takes = []
            for seed in range(3):
                rng = np.random.default_rng(seed)
                played = perform(rng, notes, tempo, rubato)
                sound, _ = piano.play(rng, playable(played), int((played[:, 1].max() + 1) * RATE), Voicing())
                take = piano_notes.recognize(augment.levelled(sound), sample_rate=RATE)
                share, metre = right_values(notes, played, take.notes)
                takes.append(
                    (share, right_values(notes, played, take.notes, tempo=tempo / (1.5 if name == "jig" else 1))[0])
                )
                metres[metre] += rubato == RUBATO["steady"]
                if arguments.out and not seed and rubato == RUBATO["steady"]:
                    take.write_musicxml(path := arguments.out / f"{name.replace('/', '-')}.musicxml")
                    engraver = verovio.toolkit()
                    engraver.setOptions({"adjustPageHeight": True})
                    engraver.loadFile(str(path))
                    engraver.renderToSVGFile(str(path.with_suffix(".svg")))
            shares += list(np.mean(takes, axis=0))
        means.append(shares)
        rows.append([name, str(len(notes)), *(f"{share:.0%}" for share in shares), " ".join(metres.elements())])
    for name, part in (("The first four", means[:4]), ("The last four", means[-4:]), ("All", means)):
        rows.append([name, "", *(f"{share:.0%}" for share in np.mean(part, axis=0)), ""])
    header = ["Piece", "Notes", "Steady", "With --tempo", "Heavy rubato", "With --tempo", "Metres found"]
    print(tables.text(header, rows, right=range(1, 6)))


if __name__ == "__main__":
    main()
