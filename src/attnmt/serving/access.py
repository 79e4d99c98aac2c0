"""Who may use the server: this machine alone, or whoever has the API key."""

import hmac
import socket
from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

from attnmt.errors import UserError

KEY_VARIABLE = "ATTNMT_API_KEY"


def listen(host: str, port: int, key: str | None) -> socket.socket:
    """Open the server's socket. Beyond loopback that takes a key."""
    if not 0 <= port <= 65535:
        raise UserError(f"--port {port}: a port is a number from 0 to 65535")
    if not key and not is_loopback(host):
        raise UserError(
            f"--host {host} is not a loopback address, so it needs an API key: "
            f"set {KEY_VARIABLE} to a long random text"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(f"cannot listen: {error.strerror}; try another --host or --port") from None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def authorise(key: str | None, headers: Mapping[str, str], fields: Mapping[str, Any]) -> None:
    """Refuse a request that may not use the model."""
    if not key:
        # A web page can point its own name at 127.0.0.1, and a proxy can pass strangers on.
        if not _names_loopback(headers.get("host", "")):
            raise HTTPException(403, f"To be reached by this name the server needs {KEY_VARIABLE}")
        return
    offered = fields.get("api_key") or headers.get("authorization", "").removeprefix("Bearer ")
    if not offered:
        raise HTTPException(403, "This server needs an API key: send it as api_key")
    if not hmac.compare_digest(str(offered).encode(), key.encode()):
        raise HTTPException(403, "Invalid API key")


@lru_cache(maxsize=16)
def _names_loopback(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False
