"""Which piano keys were played, which of them were wrong, and which instrument is playing."""

from iowa_instruments import identify
from piano_notes import compare, recognize
from shared.errors import InputError

__all__ = ["InputError", "compare", "identify", "recognize"]
