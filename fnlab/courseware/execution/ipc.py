"""Inter-process messages. Each is one line of JSON, so receiving a message executes no code."""

import json
import socket
import time
from typing import Any, TypeAlias

MAX_MESSAGE_BYTES = 20_000_000
RECEIVE_BUFFER_BYTES = 2**20

Message: TypeAlias = dict[str, Any]


class Channel:
    """One end of a connection. A `deadline` is a `time.monotonic()` value, or None for no limit."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection = connection

    def exchange_message(self, message: Message, deadline: float | None = None) -> Message:
        """Send `message`, and return the next message received."""
        self._set_timeout(deadline)
        self.connection.sendall(json.dumps(message).encode() + b"\n")
        return self.receive_message(deadline)

    def receive_message(self, deadline: float | None = None) -> Message:
        """Return the next message, or raise TimeoutError, EOFError or ValueError."""
        line = bytearray()
        while not line.endswith(b"\n"):
            self._set_timeout(deadline)
            chunk = self.connection.recv(RECEIVE_BUFFER_BYTES)
            if not chunk:
                raise EOFError
            line += chunk
            if len(line) > MAX_MESSAGE_BYTES:
                raise ValueError(f"The message exceeds {MAX_MESSAGE_BYTES} bytes.")
        message = json.loads(line)
        if not isinstance(message, dict) or "type" not in message:
            raise ValueError('The message is not a JSON object with a "type" key.')
        return message

    def _set_timeout(self, deadline: float | None) -> None:
        timeout = None
        if deadline is not None:
            timeout = deadline - time.monotonic()
            if timeout <= 0:
                raise TimeoutError
        self.connection.settimeout(timeout)
