"""Which instrument is playing in a recording."""

from iowa_instruments.identification import Identification, Segment
from iowa_instruments.instruments import INSTRUMENTS, LABELS
from iowa_instruments.recognition import identify, identify_all
from shared.errors import InputError

__all__ = ["INSTRUMENTS", "LABELS", "Identification", "InputError", "Segment", "identify", "identify_all"]
