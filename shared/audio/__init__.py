"""Audio in: a file, an array or a live stream becomes blocks of mono float32 samples at one rate."""

from shared.audio.reading import Audio, load, stream

__all__ = ["Audio", "load", "stream"]
