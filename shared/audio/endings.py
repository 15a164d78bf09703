"""What a file's ending says that it is."""

import re
from pathlib import Path

AUDIO = re.compile(
    r"\.(wav|wave|w64|rf64|bwf|aif|aiff|aifc|caf|au|flac|ogg|oga|opus|mp2|mp3|aac|m4a|m4b|wma|amr|wv|ape|ac3|mka|"
    r"weba|mp4|m4v|mov|3gp|mkv|webm|avi|wmv|mpg|mpeg|mts|m2ts|flv)",
    re.IGNORECASE,
)
# What lies beside recordings, and is never worth opening as one.
OTHER = re.compile(
    r"\.(mid|midi|kar|musicxml|mxl|xml|mscz|csv|tsv|txt|md|json|jsonl|jams|lab|log|ini|cue|nfo|lrc|m3u|m3u8|pls|pdf|"
    r"doc|docx|xlsx|html|png|jpg|jpeg|gif|svg|webp|heic|tif|tiff|bmp|eps|zip|py|ipynb|npy|npz|asd|pkf|reapeaks|rpp|"
    r"als|aup3)",
    re.IGNORECASE,
)


def is_known(path: Path) -> bool:
    """False for a name such as ``Op. 10`` or ``out.v2``."""
    return bool(AUDIO.fullmatch(path.suffix) or OTHER.fullmatch(path.suffix))
