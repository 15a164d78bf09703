"""The 14 instruments, under their University of Iowa names."""

from typing import NamedTuple


class Instrument(NamedTuple):
    program: int  # General MIDI, counted from 0
    lowest: int  # MIDI notes of the usual range
    highest: int


INSTRUMENTS = {
    "Bassoon": Instrument(70, 34, 74),
    "BbClarinet": Instrument(71, 50, 91),
    "BbTrumpet": Instrument(56, 52, 86),
    "Cello": Instrument(42, 36, 81),
    "DoubleBass": Instrument(43, 28, 62),
    "EbAltoSaxophone": Instrument(65, 49, 81),
    "Flute": Instrument(73, 59, 97),
    "Horn": Instrument(60, 34, 77),
    "Oboe": Instrument(68, 58, 91),
    "Piano": Instrument(0, 21, 108),
    "TenorTrombone": Instrument(57, 36, 72),
    "Tuba": Instrument(58, 26, 62),
    "Viola": Instrument(41, 48, 88),
    "Violin": Instrument(40, 55, 100),
}
