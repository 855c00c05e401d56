"""Answers the session: runs the notebook's cells, then calls into what they defined.

Requests, each followed by its replies:

    cells     setup, cells, files, fatal steps,   step to stop at -> step or import..., done
              without a setup, it goes on from where it stopped
    do        ticket, seed, typed text, operation, arguments     -> callback..., value or raised
    hold      -> holding; each descriptor sent from then on gets a fork: ready there, ended here
              a byte without one ends the holding
"""

import contextlib
import io
import os
import pkgutil
import random
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from grader.sandbox.guest import own, paths, plots, seeds
from grader.sandbox.guest.diagnosis import TimeLimit, diagnose
from grader.sandbox.guest.history import History
from grader.sandbox.guest.operations import OPERATIONS, outcome_of
from grader.sandbox.guest.outputs import headline, own_lines
from grader.sandbox.guest.shell import Shell
from grader.sandbox.imported.requests import Sharing
from grader.sandbox.limits import Step
from grader.sandbox.wire import containers
from grader.sandbox.wire.channel import Channel
from grader.sandbox.wire.codec import Reference, decode, encode


class Guest:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._lent: dict[int, Any] = {}
        self._talking = threading.RLock()
        self._sharing, self._is_exact = Sharing(shell.user_ns, self._lent), False
        self._operations: dict[str, Callable[..., Any]] = {
            **OPERATIONS,
            **self._sharing.operations,
            "shared": self._shared,
            "get": lambda name: [shell.user_ns[name]] if name in shell.user_ns else [],
            "explain": self._explain,
        }

    def move_into(self, folder: str) -> None:
        os.chdir(folder)
        own.folder = tempfile.tempdir = folder
        os.environ.update(HOME=folder, TMPDIR=folder, MPLCONFIGDIR=folder)
        sys.path.insert(0, folder)
        sys.argv[:] = ["ipykernel_launcher.py"]
        sys.dont_write_bytecode = True
        signal.signal(signal.SIGXCPU, self._interrupt)

    def serve(self, connection: socket.socket) -> None:
        self._channel = Channel(connection)
        with contextlib.suppress(EOFError):
            while True:
                self._handle(self._receive())

    def _handle(self, request: tuple[Any, ...]) -> None:
        handlers: dict[str, Callable[..., None]]
        handlers = {"cells": self._run_cells, "do": self._do, "hold": self._hold}
        handlers[request[0]](*request[1:])

    def _run_cells(
        self,
        setup: str | None,
        cells: list[tuple[int, str, int | None]],
        files: list[str],
        fatal: dict[Step, str],
        stop: Step | None,
    ) -> None:
        shell = self._shell
        last_cell = 0

        def may_take(step: Step, kind: str) -> bool:
            nonlocal last_cell
            if step in fatal or (stop and step >= stop):
                return False
            self._send(kind, step, last_cell, shell.outputs.take())
            last_cell = step[0]
            return True

        if setup is not None:
            seeds.restart(0)
            paths.offer(files)
            shell.history = History(shell.user_ns)
            cells = [(0, setup, None), *cells]
        plots.drawing = setup is not None and not stop  # only a whole run is shown
        shell.may_take = may_take
        shell.fatal = {step: how for step, how in fatal.items() if not stop or step < stop}
        for cell in cells:
            shell.run_numbered_cell(*cell)
        plots.drawing = False
        shell.may_take = lambda step, kind: True
        moved = {asked: os.path.relpath(given, own.folder) for asked, given in paths.used.items()}
        incidents = [*map(tuple, shell.history.incidents)]
        self._send("done", (moved, incidents), last_cell, shell.outputs.take())

    def _do(self, ticket: int, seed: int | None, typed: str | None, name: str, args: Any) -> None:
        shell = self._shell
        if seed is not None:
            seeds.restart(seed)
        if typed is not None:
            sys.stdin = io.StringIO(typed)
        shell.outputs.restart()

        def answer() -> bytes:
            value = self._operations[name](*args)
            return encode(("value", ticket, self._printed(), value), self._lend, self._is_exact)

        try:
            self._channel.send(shell.guarded(answer))
        except BaseException as error:
            kinds = _lineage(type(error))
            described = kinds, headline(error), own_lines(error), [tuple(diagnose(error))]
            self._send("raised", ticket, self._printed(), described)
        if plots.are_open():
            plots.discard()

    def _explain(self, answers: list[str]) -> tuple[list[Any], list[Any]]:
        history = self._shell.history
        bindings, incidents = history.bindings(answers), history.incidents_behind(answers)
        return [*map(tuple, bindings)], [*map(tuple, incidents)]

    def _shared(self, name: str, args: Any, keys: list[int]) -> Any:
        self._is_exact = True
        return self._sharing.run(self._operations[name], args, keys)

    def _hold(self) -> None:
        self._send("holding")
        draws = random.getstate()
        while descriptors := socket.recv_fds(self._channel.socket, 1, 1)[1]:
            connection = socket.socket(fileno=descriptors[0])
            if (pid := os.fork()) == 0:
                random.setstate(draws)  # which forking changes
                self._channel.socket.close()
                self._channel = Channel(connection)
                self._send("ready", os.getpid())
                return
            connection.close()
            self._send("ended", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    def _call_back(self, key: int | str, *args: Any, **kwargs: Any) -> Any:
        with self._talking:
            self._send("callback", key, args, kwargs)
            while (reply := self._receive())[0] == "do":  # the callback is using one of ours
                self._handle(reply)
        return outcome_of(reply)

    def _lend(self, value: Any) -> Reference:
        self._lent[id(value)] = value
        kind = type(value)
        if self._is_exact and isinstance(value, type):
            return Reference(True, id(value), " ".join(["class", *_lineage(value)]))
        library = str(kind.__module__).partition(".")[0]
        is_own = library in ("builtins", "functools") or kind.__module__ in containers.own_modules
        return Reference(True, id(value), kind.__name__ if is_own else f"{library}.{kind.__name__}")

    def _borrow(self, reference: Reference) -> Any:
        if not reference.in_sandbox:
            return lambda *args, **kwargs: self._call_back(reference.key, *args, **kwargs)
        if isinstance(reference.key, str) and ":" in reference.key:
            return pkgutil.resolve_name(reference.key)
        if isinstance(reference.key, str):
            return self._shell.user_ns.get(reference.key)
        return self._lent[reference.key]

    def _printed(self) -> str:
        return "".join([text for kind, text in self._shell.outputs.take() if kind == "stdout"])

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if self._shell.interruptible:
            error = TimeLimit("this took too long and was stopped here")
            error.importing = _library_being_imported(frame)
            raise error

    def _send(self, *message: Any) -> None:
        self._channel.send(encode(message, self._lend, self._is_exact))

    def _receive(self) -> tuple[Any, ...]:
        return tuple(decode(self._channel.receive(), self._borrow))


def _lineage(kind: type) -> list[str]:
    return [base.__name__ for base in kind.__mro__]


def _library_being_imported(frame: FrameType | None) -> str | None:
    """The outermost one, which is the one that the student's code asked for."""
    modules = [
        outer.f_globals.get("__name__")
        for outer, _ in traceback.walk_stack(frame)
        if outer.f_code.co_name == "<module>"
        if outer.f_code.co_filename.startswith(os.sep)
        and not own.is_in_folder(outer.f_code.co_filename)
    ]
    return modules[-1] if modules else None
