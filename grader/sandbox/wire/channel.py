"""Whole messages over a stream socket."""

import select
import socket
import struct

from grader.sandbox.limits import ON_LINUX
from grader.sandbox.wire.codec import MAX_BYTES

# The mark exposes stray bytes at once, which would otherwise pass for the start of a long message.
MARK = b"\x93msg"
HEADER = struct.Struct("<4sI")


def frame(message: bytes) -> bytes:
    return HEADER.pack(MARK, len(message)) + message


def connect(over: socket.socket, message: bytes, *descriptors: int) -> socket.socket:
    """A new socket, whose other end is sent `over` an old one. That end must speak first."""
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            socket.send_fds(over, [message], [theirs.fileno(), *descriptors])
        except OSError:
            ours.close()
            raise
        if not ON_LINUX:  # macOS may discard a socket that is closed while it is on its way
            select.select([ours], [], [], 10)
    return ours


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._received = bytearray()

    def fill(self) -> None:
        """Read what has arrived. Raises EOFError once the other side is gone."""
        try:
            chunk = self.socket.recv(2**16)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise EOFError
        self._received += chunk

    def pop(self) -> bytes | None:
        """The next message, if all of it is here. Raises ValueError for bytes that are none."""
        if len(self._received) < HEADER.size:
            return None
        mark, length = HEADER.unpack_from(self._received)
        if mark != MARK or length > MAX_BYTES:
            raise ValueError("not a message")
        end = HEADER.size + length
        if len(self._received) < end:
            return None
        message = bytes(self._received[HEADER.size : end])
        del self._received[:end]
        return message

    def receive(self) -> bytes:
        while (message := self.pop()) is None:
            self.fill()
        return message

    def send(self, message: bytes) -> None:
        self.socket.sendall(frame(message))
