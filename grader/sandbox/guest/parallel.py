"""multiprocessing without /dev/shm, which all runs would share."""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import multiprocessing.pool
import multiprocessing.synchronize
import os
import types
from typing import Any

from grader.sandbox.limits import ON_LINUX

#: What code sees on every machine, so that `Pool()` fits the limits and results repeat.
CORES = 2

_libc = ctypes.CDLL(None)


class SharedSemaphore(_multiprocessing.SemLock):  # type: ignore[misc]
    """A POSIX semaphore in anonymous shared memory, which only this process's forks can reach."""

    def __new__(cls, kind: int, value: int, most: int, *_: Any) -> Any:
        memory = mmap.mmap(-1, mmap.PAGESIZE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        _libc.sem_init(ctypes.c_void_p(address), True, value)
        semaphore = cls._rebuild(address, kind, most, None)
        semaphore.memory = memory
        return semaphore


def _no_manager(*_: Any) -> Any:
    raise PermissionError("multiprocessing.Manager needs a socket, which is closed while grading")


def install() -> None:
    private: Any = multiprocessing
    if ON_LINUX:  # macOS has only named semaphores
        private.synchronize._multiprocessing = types.SimpleNamespace(SemLock=SharedSemaphore)
    private.heap.Arena._dir_candidates = []
    # Only a fork can run a function that a notebook defines.
    contexts = private.context._concrete_contexts
    contexts.update(spawn=contexts["fork"], forkserver=contexts["fork"])
    private.context._default_context._default_context = contexts["fork"]
    private.context.BaseContext.Manager = private.Manager = _no_manager
    vars(os).update(cpu_count=lambda: CORES, process_cpu_count=lambda: CORES)
