"""`attnmt ui`, and what a user sees there in a real browser."""

import socket

import pytest

from attnmt.cli import main

NAME = "attnmt-es-en"


def test_a_taken_port_is_named(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SystemExit, match=f"cannot listen on port {port}"):
            main(["ui", "--port", str(port)])
