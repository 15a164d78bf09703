"""Live sound over a WebSocket: blocks of samples in, the keys and their chord out."""

import asyncio
from contextlib import suppress

import numpy as np
from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from piano_notes import Listener
from piano_notes.chords import chord_name, chord_of
from shared.errors import InputError

router = APIRouter(prefix="/api")
_SAMPLE = np.dtype("<f4")


@router.websocket("/listen")
async def listen(socket: WebSocket, rate: int) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _follow(socket, await asyncio.to_thread(Listener, rate))
        except InputError as error:
            await socket.send_json({"error": str(error)})
            await socket.close(status.WS_1003_UNSUPPORTED_DATA)


async def _follow(socket: WebSocket, listener: Listener) -> None:
    down: set[int] = set()
    while True:
        message = await socket.receive()
        if message["type"] == "websocket.disconnect":
            return
        block = message.get("bytes")
        if block is None or len(block) % _SAMPLE.itemsize:
            raise InputError("expected mono samples as little-endian 32-bit floats")
        events = await asyncio.to_thread(listener.push, np.frombuffer(block, _SAMPLE))
        for event in events:
            if event.event == "on":
                down.add(event.midi)
            else:
                down.discard(event.midi)
        if events:
            chord = chord_name(down) if chord_of(down) else None
            await socket.send_json({"events": [e.to_dict() for e in events], "keys": sorted(down), "chord": chord})
