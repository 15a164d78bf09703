"""Which instrument is playing in a recording."""

from iowa_instruments.inference import identify, identify_all
from iowa_instruments.instruments import INSTRUMENTS, LABELS
from iowa_instruments.result import Identification
from iowa_instruments.segments import Segment
from shared.errors import InputError

__all__ = ["INSTRUMENTS", "LABELS", "Identification", "InputError", "Segment", "identify", "identify_all"]
