"""Watches one run from outside, where its code cannot reach: every limit is enforced here."""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import signal
import socket
import struct
import time
from collections.abc import Mapping
from dataclasses import dataclass

from grader.sandbox import scratch, syscalls
from grader.sandbox.channel import Channel, frame
from grader.sandbox.lane import Lane
from grader.sandbox.launcher import SandboxError
from grader.sandbox.limits import MAX_HIDDEN_FILES, MAX_PROCESSES, MAX_SCRATCH_FILES, MAX_THREADS
from grader.sandbox.tree import Tree

TICK_SECONDS = 0.02
#: Sleep is charged at this rate, so a deadlock ends. Waiting for a busy processor is free.
SLEEP_RATE = 1 / 3
#: Time to unwind and say where it was, for code that has been interrupted.
GRACE_SECONDS = 0.25
#: A run that gets under this share of a processor for minutes is starved, which is our problem.
LEAST_SHARE = 1 / 100
INTERRUPT = signal.SIGXCPU

# From linux/seccomp.h and linux/sched.h.
NOTIFICATION, RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
NOTIF_RECV, NOTIF_SEND, CONTINUE = 0xC050_2100, 0xC018_2101, 1
CLONE_THREAD, CLONE_PARENT, CLONE_NAMESPACES = 0x1_0000, 0x8000, 0x7E02_0000
CALLS = {syscalls.number(name): name for name in (*syscalls.STARTS, *syscalls.SIGNALS, "mmap")}


class Ended(Exception):
    """The process has gone, or has said something that is not a message."""


class Overtime(Exception):
    """It went on after it was interrupted."""


class Breach(Exception):
    """The run as a whole used too much. The message finishes the sentence "Your code ..."."""


@dataclass
class Deadline:
    """A reading of `Warden.clock` at which the process `pid` is interrupted."""

    at: float
    pid: int
    passed: bool = False


class Warden:
    def __init__(self, lane: Lane, files: Mapping[str, bytes]) -> None:
        pid, connection, self._listener = lane.start(files)
        self.channel = Channel(connection)
        self.tree = Tree(pid)
        self._lane = lane
        self._given_bytes = sum(len(content) + 4096 for content in files.values())
        self._most_entries = MAX_SCRATCH_FILES + sum(name.count("/") + 1 for name in files)
        self._shared_bytes = 0
        self._ticks = 0
        self._asleep = 0.0
        self._next_tick = time.monotonic() + TICK_SECONDS

    def clock(self) -> float:
        """The seconds that the run has been charged."""
        return self.tree.cpu_seconds() + self._asleep * SLEEP_RATE

    def send(self, channel: Channel, message: bytes, deadline: Deadline) -> None:
        unsent = memoryview(frame(message))
        while unsent:
            try:
                unsent = unsent[channel.socket.send(unsent, socket.MSG_DONTWAIT) :]
            except BlockingIOError:
                self._wait(channel, select.POLLOUT, deadline)
            except ConnectionError as error:
                raise Ended from error

    def receive(self, channel: Channel, deadline: Deadline) -> bytes:
        try:
            while (message := channel.pop()) is None:
                if self._wait(channel, select.POLLIN, deadline):
                    channel.fill()
        except (EOFError, ValueError) as error:
            raise Ended from error
        return message

    def close(self) -> int:
        """End the run and give its exit status."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.tree.leader, signal.SIGKILL)
        os.close(self._listener)
        self.channel.socket.close()
        return self._lane.end()

    def _wait(self, channel: Channel, event: int, deadline: Deadline) -> bool:
        """Do the warden's rounds for at most one tick. True if the channel is ready."""
        if time.monotonic() >= self._next_tick:
            started = time.thread_time()
            self._inspect(deadline)
            # With thousands of files to look at, we must not take most of the run's core.
            self._next_tick = time.monotonic() + TICK_SECONDS + 4 * (time.thread_time() - started)
        poll = select.poll()
        poll.register(channel.socket, event)
        poll.register(self._listener, select.POLLIN)
        ready = dict(poll.poll(TICK_SECONDS * 1000))
        if ready.get(self._listener, 0) & select.POLLIN:
            self._answer_request()
        if not ready and not self.tree.is_alive(deadline.pid):
            # Its children hold the channel open. This lets us read its last words, then the end.
            channel.socket.shutdown(socket.SHUT_RDWR)
        return channel.socket.fileno() in ready

    def _inspect(self, deadline: Deadline) -> None:
        limits = self._lane.limits
        self.tree.refresh()
        self._ticks += 1
        if self.tree.is_asleep():
            self._asleep += TICK_SECONDS
        # A little above the limit of each process, so that a lone one always meets that first.
        if self.tree.uses_more_memory_than(limits.memory_mb + 256 << 20):
            raise Breach(out_of_memory(limits.memory_mb))
        if self._uses_too_much_disk():
            raise Breach(f"wrote more than {limits.disk_mb} MB or {MAX_SCRATCH_FILES:,} files")
        now = self.clock()
        if now < (self._ticks * TICK_SECONDS - 120) * LEAST_SHARE:
            raise SandboxError("the machine is too busy to run the notebook")
        if now >= deadline.at:
            if deadline.passed:
                raise Overtime
            deadline.passed, deadline.at = True, now + GRACE_SECONDS
            self.tree.signal(deadline.pid, INTERRUPT)

    def _uses_too_much_disk(self) -> bool:
        folder = self._lane.folder
        if self._ticks % 5 == 0 and self.tree.deleted_but_mapped(str(folder)) > MAX_HIDDEN_FILES:
            return True
        used = scratch.size(folder, self._most_entries) + self.tree.deleted_bytes()
        return used - self._given_bytes > self._lane.limits.disk_mb << 20

    def _answer_request(self) -> None:
        # Only arguments held in registers are judged: the caller cannot change those meanwhile.
        with contextlib.suppress(FileNotFoundError, InterruptedError):  # the caller was killed
            request = fcntl.ioctl(self._listener, NOTIF_RECV, bytes(NOTIFICATION.size))
            ticket, _, _, call, _, _, argument, length, *_ = NOTIFICATION.unpack(request)
            refusal = self._refusal(CALLS[call], argument, length)
            response = RESPONSE.pack(ticket, 0, -refusal, 0 if refusal else CONTINUE)
            fcntl.ioctl(self._listener, NOTIF_SEND, response)

    def _refusal(self, call: str, argument: int, length: int) -> int:
        """An errno, or 0 to let the call go ahead."""
        if call == "mmap":
            if self._shared_bytes + length > self._lane.limits.memory_mb << 20:
                return errno.ENOMEM
            self._shared_bytes += length
            return 0
        self.tree.refresh()
        self.tree.cpu_seconds()  # before a short-lived process takes its time with it
        if call in syscalls.SIGNALS:
            target = ctypes.c_int(argument).value
            own = target in (0, -self.tree.leader) or self.tree.holds(target)
            return 0 if own else errno.ESRCH
        flags = argument if call == "clone" else 0
        if flags & (CLONE_PARENT | CLONE_NAMESPACES):
            return errno.EPERM
        if flags & CLONE_THREAD:
            return errno.EAGAIN if len(self.tree.threads()) >= MAX_THREADS else 0
        self.tree.has_forked = True
        return errno.EAGAIN if len(self.tree.members) >= MAX_PROCESSES else 0


def out_of_memory(memory_mb: int) -> str:
    return f"ran out of memory (the limit is {memory_mb} MB)"
