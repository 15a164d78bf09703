"""The instruments that `identify` can name."""

from typing import NamedTuple


class Instrument(NamedTuple):
    program: int  # General MIDI, counted from 0
    lowest: int  # MIDI notes of the usual range
    highest: int
    family: str


# The 14 of the thesis, under their University of Iowa names.
INSTRUMENTS = {
    "Bassoon": Instrument(70, 34, 74, "woodwind"),
    "BbClarinet": Instrument(71, 50, 91, "woodwind"),
    "BbTrumpet": Instrument(56, 52, 86, "brass"),
    "Cello": Instrument(42, 36, 81, "strings"),
    "DoubleBass": Instrument(43, 28, 62, "strings"),
    "EbAltoSaxophone": Instrument(65, 49, 81, "woodwind"),
    "Flute": Instrument(73, 59, 97, "woodwind"),
    "Horn": Instrument(60, 34, 77, "brass"),
    "Oboe": Instrument(68, 58, 91, "woodwind"),
    "Piano": Instrument(0, 21, 108, "piano"),
    "TenorTrombone": Instrument(57, 36, 72, "brass"),
    "Tuba": Instrument(58, 26, 62, "brass"),
    "Viola": Instrument(41, 48, 88, "strings"),
    "Violin": Instrument(40, 55, 100, "strings"),
}
# What the shipped model answers, in the order of its outputs. Other is any other pitched sound.
LABELS = {
    **INSTRUMENTS,
    "Guitar": Instrument(24, 40, 86, "guitar"),
    "BassGuitar": Instrument(33, 26, 62, "guitar"),
    "Voice": Instrument(53, 41, 84, "voice"),
    "Other": Instrument(80, 28, 103, "other"),
}
