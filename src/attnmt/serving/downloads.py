"""Holds translated files in memory for a while, under names that cannot be guessed."""

import asyncio
import secrets
from dataclasses import dataclass

from starlette.exceptions import HTTPException

from attnmt.serving import limits
from attnmt.serving.batcher import Busy
from attnmt.serving.schema import File


@dataclass(slots=True)
class _Stored:
    file: File
    expiry: asyncio.TimerHandle
    fetched: bool = False


class Downloads:
    """A file that nobody has fetched yet is never dropped to make room for another."""

    def __init__(self) -> None:
        self._stored: dict[str, _Stored] = {}

    def add(self, file: File) -> str:
        """Store a file, and return the token that fetches it."""
        self.make_room(len(file.data))
        token = secrets.token_hex(16)
        expiry = asyncio.get_running_loop().call_later(limits.STORED_SECONDS, self._drop, token)
        self._stored[token] = _Stored(file, expiry)
        return token

    def fetch(self, token: str) -> File:
        if not (stored := self._stored.get(token)):
            minutes = limits.STORED_SECONDS // 60
            raise HTTPException(404, f"No such file: one is kept for at most {minutes} minutes")
        stored.fetched = True
        return stored.file

    def make_room(self, size: int) -> None:
        """Drop fetched files, oldest first, until one more of `size` bytes fits; or refuse."""
        room = limits.MAX_STORED_BYTES - sum(len(x.file.data) for x in self._stored.values())
        fetched = [token for token, stored in reversed(self._stored.items()) if stored.fetched]
        while room < size or len(self._stored) >= limits.MAX_STORED_FILES:
            if not fetched:
                raise Busy("Too many translated files wait to be downloaded", 60)
            room += len(self._drop(fetched.pop()).data)

    def _drop(self, token: str) -> File:
        stored = self._stored.pop(token)
        stored.expiry.cancel()
        return stored.file
