"""``tonesense``: start the page."""

import errno
import socket
import webbrowser
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from threading import Thread

from shared.cli import program
from shared.errors import InputError

LOOPBACK = "127.0.0.1"
_PORT = 8440  # the same each time, since a browser keeps the takes under the page's address
_PORTS = range(2**16)
_SECONDS_TO_STOP = 1


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(
        prog="tonesense", description="Open tonesense in your browser. Nothing leaves this machine."
    )
    parser.add_argument("--port", type=int, default=_PORT, help=f"0 takes any free one (default: {_PORT})")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    program.add_version(parser)
    arguments = parser.parse_args(argv)
    if arguments.port not in _PORTS:
        parser.error(f"argument --port: must be from 0 to {_PORTS[-1]}")
    return program.attempt(partial(_serve, arguments), extra="app")


def _serve(arguments: Namespace) -> None:
    import uvicorn

    from tonesense.server import application

    with _listening(arguments.port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        config = uvicorn.Config(application(), log_level="warning", timeout_graceful_shutdown=_SECONDS_TO_STOP)
        program.show(f"tonesense is at {address}\nPress Ctrl-C to stop it.")
        if not arguments.no_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use, perhaps by tonesense" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise InputError(f"port {port} {cause}. Choose another with --port") from error
