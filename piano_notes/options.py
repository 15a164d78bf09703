"""Options that several of the piano's commands take."""

from argparse import ArgumentParser

from piano_notes.tuning import check_a4
from shared.cli.options import checked
from shared.pitch import A4_HERTZ


def add_a4(parser: ArgumentParser) -> None:
    help = "the piano's pitch, if it is over a quarter tone from 440, such as 415. Less is corrected by itself"
    parser.add_argument(
        "--a4", metavar="HZ", type=checked(lambda text: check_a4(float(text))), default=A4_HERTZ, help=help
    )
