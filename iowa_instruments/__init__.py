"""Which of 14 instruments is playing in a recording."""

from iowa_instruments.identification import Identification
from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.recognition import identify
from shared.errors import InputError

__all__ = ["INSTRUMENTS", "Identification", "InputError", "identify"]
