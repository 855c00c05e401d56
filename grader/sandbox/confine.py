"""The steps by which a process gives up its powers. A step that fails stops the run."""

import array
import ctypes
import os
import resource
import signal
import socket
import struct

import py_landlock as landlock

from grader.sandbox import syscalls
from grader.sandbox.limits import MAX_OPEN_FILES, Limits

PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38
SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER = 1, 8
CAPABILITY_VERSION_3, CAP_DAC_READ_SEARCH = 0x20080522, 2

_libc = ctypes.CDLL(None, use_errno=True)
_SECCOMP = syscalls.number("seccomp")
_RUN_FILTER, _LAST_FILTER = syscalls.run_filter(), syscalls.last_filter()


def confine_zygote() -> None:
    """What all runs share. Orphans come back to this process, which can then wait for them."""
    _checked(_libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
    _checked(_libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _drop_capabilities()
    landlock.get_abi_version()  # the library's first call searches for libc, which takes 4 ms
    _load_filter(syscalls.zygote_filter())


def confine_run(limits: Limits, channel: socket.socket, ruleset: int) -> None:
    """Confine a fresh fork, and give the warden its pid and the descriptor for its requests."""
    _checked(_libc.prctl(syscalls.PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
    os.setsid()
    _limit_resources(limits)
    landlock.restrict_self(landlock.RulesetFd(ruleset), None)
    listener = _load_filter(_RUN_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER)
    socket.send_fds(channel, [str(os.getpid()).encode()], [listener])
    _load_filter(_LAST_FILTER)
    os.dup2(1, 2)  # both now lead to /dev/null
    os.closerange(3, channel.fileno())
    os.closerange(channel.fileno() + 1, MAX_OPEN_FILES)


def try_out() -> None:
    """Take every step, in a process that has no other purpose."""
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(landlock.AccessFs.EXECUTE, 0, 0))
    _warden, channel = socket.socketpair()
    confine_zygote()
    confine_run(Limits(), channel, ruleset)
    os._exit(0)


def _drop_capabilities() -> None:
    # Root keeps reading a Python that another user installed. Landlock still decides what it reads.
    kept = 1 << CAP_DAC_READ_SEARCH
    header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION_3, 0))
    held = (ctypes.c_uint32 * 6)()
    _checked(_libc.capget(header, held))
    _checked(_libc.capset(header, (ctypes.c_uint32 * 6)(held[0] & kept, held[1] & kept)))


def _limit_resources(limits: Limits) -> None:
    """These hold for each process. The warden adds them up over the whole tree."""
    memory = limits.memory_mb << 20
    for kind, most in (
        (resource.RLIMIT_DATA, memory),
        (resource.RLIMIT_AS, 2 * memory + (4 << 30)),  # libraries map far more than they use
        (resource.RLIMIT_FSIZE, 2 * limits.disk_mb << 20),
        (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        if ceiling != resource.RLIM_INFINITY:
            most = min(most, ceiling)
        resource.setrlimit(kind, (most, most))


def _load_filter(program: bytes, flags: int = 0) -> int:
    instructions = array.array("Q", program)
    header = struct.pack("HP", len(instructions), instructions.buffer_info()[0])
    return _checked(_libc.syscall(_SECCOMP, SECCOMP_SET_MODE_FILTER, flags, header))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
