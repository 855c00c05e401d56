"""IPython, changed so that a statement that fails costs nothing but itself."""

import ast
import builtins
import inspect
import io
import linecache
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from types import CodeType
from typing import Any

import numpy as np
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from traitlets.config import Config

from grader.sandbox.guest import plots, seeds
from grader.sandbox.guest.history import History
from grader.sandbox.guest.outputs import CELL_PREFIX, Outputs, Stream, headline, own_lines
from grader.sandbox.guest.statements import defined_by, separated
from grader.sandbox.limits import OUT_OF_MEMORY, Step

INSTALLER = re.compile(r"\b(pip[\d.]*|conda|mamba|apt|apt-get|uv)\b.*\b(install|update|add)\b")
NOT_INSTALLED = "Nothing is installed while grading, so this command was left out."
TRIED_AGAIN = "Line {} was run again once `{}` had been defined."
#: These would wait for a person, open a window or reload the grader itself.
IGNORED_MAGICS = "matplotlib gui autoreload aimport pdb debug autosave colors xmode".split()
#: These have only one form, which spares asking each of IPython's formatters.
PLAIN_TYPES = {bool, int, float, str, tuple, np.ndarray, np.float64, np.int64}


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        Shell.instance().outputs.display(data)

    def clear_output(self, wait: bool = False) -> None:
        """A report keeps everything."""


class Shell(InteractiveShell):
    #: Called before each "step" or "import", and says whether to take it.
    may_take: Callable[[Step, str], bool]

    @classmethod
    def start(cls) -> "Shell":
        config = Config(HistoryManager={"enabled": False})
        shell: Shell = cls.instance(config=config, display_pub_class=Publisher, colors="nocolor")
        shell.outputs = Outputs()
        shell.folder = os.getcwd()
        shell.interruptible, shell.too_early = False, []
        shell.display_page = True
        shell.builtin_trap.activate()
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        shell.user_ns.pop("open", None)  # IPython's own would bypass the one in `paths`
        del shell.user_ns["Out"]  # so that using it fails, and asks for a review
        shell.db = {}  # %cd and %store would write outside the run's folder
        shell.set_hook("show_in_pager", lambda _, data, *__, **___: shell.page(data))
        shell.extension_manager.loaded.add("autoreload")
        shell.register_magic_function(shell.timed_cell, "cell", "time")
        for name in IGNORED_MAGICS:
            shell.register_magic_function(lambda line: None, "line", name)
        for name in "pip", "conda", "mamba", "uv":
            shell.register_magic_function(lambda line: print(NOT_INSTALLED), "line", name)
        sys.stdout, sys.stderr = Stream("stdout", shell.outputs), Stream("stderr", shell.outputs)
        sys.stdin = io.StringIO()
        sys.setrecursionlimit(3100)  # Jupyter's completer raises it to 3000, and we use some
        return shell

    compile: Any
    db: Any
    display_formatter: Any
    events: Any
    extension_manager: Any
    outputs: Outputs
    history: History
    #: Definitions that failed, each with the name that it needed.
    too_early: list[tuple[Step, ast.stmt, str]]
    folder: str
    #: Whether the student's code is running, as opposed to ours.
    interruptible: bool
    step: Step = (0, 0, 0)

    def run_numbered_cell(self, number: int, source: str) -> None:
        name = f"{CELL_PREFIX}{number}"
        lines = source.splitlines(keepends=True)
        linecache.cache[name] = (len(source), None, lines, name)
        self.outputs.restart()
        self.step = (number, 0, 0)
        if self.may_take(self.step, "step"):
            self.run_cell(source)
            self.catch_up()
            if self.events.callbacks["post_run_cell"]:
                self.attempt(lambda: self.events.trigger("post_run_cell", None))
        if plots.are_open():
            if self.may_take((number, len(lines) + 1, 0), "step"):
                self.attempt(plots.show)
            plots.discard()

    def run_cell(self, raw_cell: str, *_: Any, **__: Any) -> ExecutionResult:
        """Magics such as %%capture come here too, with the body that follows their own line."""
        number, lines_above, _column = self.step
        statements: list[ast.stmt] = []
        self.attempt(lambda: statements.extend(separated(self.parse(raw_cell, lines_above))))
        for statement in statements:
            self.step = (number, statement.lineno, statement.col_offset)
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            if self.may_take(self.step, "import" if is_import else "step"):
                shown = statement is statements[-1] and not raw_cell.rstrip().endswith(";")
                self.run_statement(statement, shown)
        return ExecutionResult(ExecutionInfo(raw_cell, False, False, True, None))

    def catch_up(self) -> None:
        """Students run cells out of order. A definition that came too early is tried again.

        It must not replace anything, not even a built-in, or a stale line could spoil an answer.
        """
        while ready := next((one for one in self.too_early if one[2] in self.user_ns), None):
            self.too_early.remove(ready)
            self.step, statement, needed = ready
            is_new = (defined_by(statement) - {"_"}).isdisjoint([*self.user_ns, *vars(builtins)])
            if is_new and self.may_take(self.step, "step"):
                self.outputs.add("note", TRIED_AGAIN.format(statement.lineno, needed))
                with seeds.kept():
                    self.run_statement(statement, shown=False)

    def parse(self, source: str, lines_above: int) -> list[ast.stmt]:
        name = f"{CELL_PREFIX}{self.step[0]}"
        try:  # IPython's translation is slow, and most cells are plain Python
            return ast.parse("\n" * lines_above + source, name).body
        except SyntaxError:
            blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
            source = "\n" * (lines_above + blank_lines) + self.transform_cell(source)
        return ast.parse(source, name).body

    def run_statement(self, statement: ast.stmt, shown: bool) -> None:
        step, name = self.step, f"{CELL_PREFIX}{self.step[0]}"
        code: CodeType | None = None

        def run() -> None:
            nonlocal code
            with self.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
                if shown and isinstance(statement, ast.Expr):
                    code = self.compile(ast.Expression(statement.value), name, "eval")
                else:
                    code = self.compile(ast.Module([statement], []), name, "exec")
            value = eval(code, self.user_ns)
            if code.co_flags & inspect.CO_COROUTINE:
                value = self.loop_runner(value)
            if value is not None:
                self.user_ns["_"] = value
                plain = type(value) in PLAIN_TYPES
                formats = plain and {"text/plain": repr(value)}
                self.display_pub.publish(formats or self.display_formatter.format(value)[0])

        error = self.attempt(run)
        needed = error.name if isinstance(error, NameError) else None
        if needed and needed not in self.user_ns and defined_by(statement):
            self.too_early.append((step, statement, needed))
        if code:
            self.history.record(step, statement, code, error)

    def attempt(self, action: Callable[[], object]) -> BaseException | None:
        """Run student code, and show what it raises."""
        try:
            self.guarded(action)
        except BaseException as error:
            self.outputs.add("error", own_lines(error, self.folder) + headline(error, self.folder))
            return error.with_traceback(None)
        return None

    def guarded(self, action: Callable[[], Any]) -> Any:
        pid, was_interruptible = os.getpid(), self.interruptible
        try:
            self.interruptible = True
            return action()
        except MemoryError:
            os._exit(OUT_OF_MEMORY)  # it may still hold the memory, so only a fresh start helps
        finally:
            self.interruptible = was_interruptible
            if os.getpid() != pid:
                os._exit(0)  # a child of os.fork() must not go on to answer in its parent's place

    def timed_cell(self, line: str, cell: str) -> None:
        started = time.perf_counter()
        self.run_cell(cell)
        print(f"Wall time: {time.perf_counter() - started:.3g} s")

    def page(self, data: str | dict[str, str]) -> None:
        self.outputs.write("stdout", data if isinstance(data, str) else data["text/plain"])

    def system(self, command: str) -> None:
        if INSTALLER.search(command):
            print(NOT_INSTALLED)
            return
        command = self.var_expand(command, depth=1)
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, shell=True, errors="replace", **pipes) as process:
            assert process.stdout
            while text := process.stdout.read(4096):
                sys.stdout.write(text)

    def showtraceback(self, *_: Any, **__: Any) -> None:
        if error := sys.exception():
            self.outputs.add("error", own_lines(error, self.folder) + headline(error, self.folder))

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen."""
