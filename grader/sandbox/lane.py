"""One worker's share of the zygote: a folder, and one run at a time on the worker's cores."""

import contextlib
import json
import os
import socket
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.sandbox import files, scratch
from grader.sandbox.launcher import SandboxError, Zygote


class Lane:
    def __init__(self, zygote: Zygote) -> None:
        self.limits = zygote.limits
        #: False from the start of a run until nothing is left of it.
        self.is_clean = True
        self._zygote = zygote
        import_path = zygote.import_path
        self.folder = Path(tempfile.mkdtemp(dir=zygote.home))
        ruleset = files.ruleset(import_path, self.folder, zygote.secrets, zygote.abi)
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        request = json.dumps([str(self.folder), sorted(os.sched_getaffinity(0))]).encode()
        with theirs, _as_sandbox_errors():
            socket.send_fds(zygote.control, [request], [theirs.fileno(), ruleset])
        os.close(ruleset)

    def start(self, contents: Mapping[str, bytes]) -> tuple[int, socket.socket, int]:
        """A confined run: its pid, its channel and the descriptor on which it asks the warden."""
        if not self.is_clean:
            raise SandboxError("the last run was not cleaned up")
        self.is_clean = False
        with _as_sandbox_errors():
            scratch.fill(self.folder, contents)
            channel, theirs = socket.socketpair()
            with theirs:
                socket.send_fds(self._socket, [b"S"], [theirs.fileno()])
            pid, descriptors, _, _ = socket.recv_fds(channel, 32, 1)
        if not descriptors:
            channel.close()
            raise SandboxError(self._zygote.complaint())
        return int(pid), channel, descriptors[0]

    def end(self) -> int:
        """Kill all that is left of the run, empty its folder and give its exit status."""
        with _as_sandbox_errors():
            self._socket.send(b"E")
            if not (status := self._socket.recv(32)):
                raise SandboxError("the zygote has died")
            scratch.empty(self.folder)
        self.is_clean = True
        return int(status)

    def close(self) -> None:
        self._socket.close()


@contextlib.contextmanager
def _as_sandbox_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(error.strerror) from error
