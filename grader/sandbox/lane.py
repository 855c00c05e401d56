"""One worker's share of the zygote: a folder, and one run at a time on the worker's cores."""

import json
import os
import socket
import tempfile
from collections.abc import Mapping
from pathlib import Path

from grader.sandbox import files, scratch
from grader.sandbox.launcher import SandboxError, Zygote


class Lane:
    def __init__(self, zygote: Zygote) -> None:
        self.limits = zygote.limits
        self._zygote = zygote
        import_path = zygote.import_path
        self.folder = Path(tempfile.mkdtemp(dir=zygote.home))
        ruleset = files.ruleset(import_path, self.folder, zygote.secrets, zygote.abi)
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        request = json.dumps([str(self.folder), sorted(os.sched_getaffinity(0))]).encode()
        with theirs:
            socket.send_fds(zygote.control, [request], [theirs.fileno(), ruleset])
        os.close(ruleset)

    def start(self, contents: Mapping[str, bytes]) -> tuple[int, socket.socket, int]:
        """A confined run: its pid, its channel and the descriptor on which it asks the warden."""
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
        self._socket.send(b"E")
        if not (status := self._socket.recv(32)):
            raise SandboxError("the zygote has died")
        scratch.empty(self.folder)
        return int(status)

    def close(self) -> None:
        self._socket.close()
