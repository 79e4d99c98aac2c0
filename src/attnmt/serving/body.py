"""Read a request's fields from JSON, a form or the query string, within the size limit."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from typing import Any
from urllib.parse import parse_qsl

from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from attnmt.errors import UserError
from attnmt.serving import limits
from attnmt.serving.schema import File

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

_MAX_FIELDS = limits.MAX_TEXTS + 100


async def read_fields(request: Request, with_file: bool = False) -> dict[str, Any]:
    """Only `with_file` may a multipart form hold a file, and be as large as an upload."""
    kind = request.headers.get("content-type", FORM).partition(";")[0].strip().lower()
    if kind not in (JSON, FORM, MULTIPART):
        raise HTTPException(415, f"Invalid request: send {JSON}, {FORM} or {MULTIPART}")
    is_upload = with_file and kind == MULTIPART
    chunks = _chunks(request, limits.MAX_UPLOAD_BYTES if is_upload else limits.MAX_BODY_BYTES)
    seconds = limits.UPLOAD_SECONDS if is_upload else limits.BODY_SECONDS
    try:
        async with asyncio.timeout(seconds):
            if kind == MULTIPART:
                return await _multipart(request, chunks, with_file)
            body = b"".join([chunk async for chunk in chunks])
        return _json(body) if kind == JSON else _form(request.scope["query_string"], body)
    except TimeoutError, ClientDisconnect:
        raise HTTPException(408, f"The body did not arrive in {seconds} s") from None
    except UnicodeDecodeError:
        raise UserError("Invalid request: the text is not in UTF-8") from None
    except (ValueError, MultiPartException) as error:
        raise UserError(f"Invalid request: cannot read the body as {kind}: {error}") from None


async def _chunks(request: Request, limit: int) -> AsyncGenerator[bytes]:
    """Starlette's own limit would answer in plain text, which clients do not expect."""
    declared, received = int(request.headers.get("content-length", 0)), 0
    if declared <= limit:
        async for chunk in request.stream():
            received += len(chunk)
            if received > limit:
                break
            yield chunk
        else:
            return
    raise HTTPException(413, f"Invalid request: the body exceeds {limit} bytes")


def _json(body: bytes) -> dict[str, Any]:
    fields = from_json(body.decode("utf-8-sig"), cache_strings=False)
    if not isinstance(fields, dict):
        raise ValueError("expected an object")
    return fields


def _form(query: bytes, body: bytes) -> dict[str, Any]:
    """Starlette reads unescaped bytes as Latin-1, which would garble `curl -d q=Mañana`."""
    if body.startswith(b"{"):
        raise UserError(f"Invalid request: send JSON with the header Content-Type: {JSON}")
    text = (query + b"&" + body).decode()
    return _gather(
        parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS)
    )


async def _multipart(
    request: Request, chunks: AsyncGenerator[bytes], with_file: bool
) -> dict[str, Any]:
    form = await MultiPartParser(
        request.headers,
        chunks,
        max_files=with_file,
        max_fields=_MAX_FIELDS,
        max_part_size=limits.MAX_BODY_BYTES,
    ).parse()
    fields = _gather((name, x) for name, x in form.multi_items() if isinstance(x, str))
    for name, upload in form.multi_items():
        if not isinstance(upload, str):
            fields[name] = File(upload.filename or "", await upload.read())
    await form.close()
    return fields


def _gather(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """A repeated field becomes a list. Browsers send a form's line breaks as CR LF."""
    fields: dict[str, list[str]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value.replace("\r\n", "\n"))
    return {name: values if len(values) > 1 else values[0] for name, values in fields.items()}
