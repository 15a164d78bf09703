"""Which of 14 instruments is playing in a recording."""

from iowa_instruments.identification import Identification, Segment
from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.recognition import identify, identify_all
from shared.errors import InputError

__all__ = ["INSTRUMENTS", "Identification", "InputError", "Segment", "identify", "identify_all"]
