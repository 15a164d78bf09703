"""Long work for a request: away from the event loop, with progress, and given up when its client goes."""

import asyncio
import io
import json
import traceback
from collections.abc import AsyncIterator, Callable
from typing import Any

from anyio import BrokenWorkerProcess, to_process
from fastapi import HTTPException, Request, UploadFile
from fastapi.responses import StreamingResponse

from shared.cli import tables
from shared.errors import InputError

_EVERY = 0.1  # seconds
_CLIENT_LEFT = 499  # an HTTP status


class Upload(io.RawIOBase):
    """An uploaded file that tells how much of it has been read. Recordings are analysed as they are read."""

    def __init__(self, upload: UploadFile) -> None:
        self.name = tables.printable(upload.filename or "upload")
        self.is_wanted = True
        self._file = upload.file
        self._size = upload.size or 1
        self._count = 0

    @property
    def progress(self) -> float:
        return round(min(1, self._count / self._size), 3)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        """Once it is no longer wanted, the file ends."""
        content = self._file.read(size) if self.is_wanted else b""
        self._count += len(content)
        return content


def with_progress(request: Request, upload: Upload, work: Callable[[], dict[str, Any]]) -> StreamingResponse:
    """Lines of JSON: any number with ``progress``, and then one with the ``result`` or an ``error``."""

    def outcome() -> str:
        try:
            return json.dumps({"result": work()})
        except InputError as error:
            return json.dumps({"error": str(error)})
        except Exception:  # the answer has begun, so its status can no longer say this
            traceback.print_exc()
            return json.dumps({"error": "Something went wrong in tonesense. Its terminal says more."})

    async def lines() -> AsyncIterator[str]:
        task = asyncio.ensure_future(asyncio.to_thread(outcome))
        try:
            while not await _is_done(task, request):
                yield json.dumps({"progress": upload.progress}) + "\n"
            yield task.result() + "\n"
        except HTTPException:
            return
        finally:
            upload.is_wanted = False
            task.cancel()

    return StreamingResponse(lines(), media_type="application/x-ndjson")


async def in_process[T](request: Request, work: Callable[[bytes], T]) -> T:
    """``work`` gets the request's body."""
    task = asyncio.ensure_future(to_process.run_sync(work, await request.body(), cancellable=True))
    try:
        while not await _is_done(task, request):
            pass
        return task.result()
    except BrokenWorkerProcess as error:
        raise InputError("the score cannot be engraved") from error
    finally:
        task.cancel()


async def _is_done(task: asyncio.Future[Any], request: Request) -> bool:
    """Waits a moment for it."""
    await asyncio.wait([task], timeout=_EVERY)
    if await request.is_disconnected():
        raise HTTPException(_CLIENT_LEFT)
    return task.done()
