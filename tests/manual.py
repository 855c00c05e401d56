"""The manual's pages, and a reader who follows one."""

import contextlib
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nbformat
from markdown_it import MarkdownIt

from grader.authoring.release import MAKERS
from tests.service.running import Program, wait_until

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]}
#: What the manual's servers say once they can be used.
READY = re.compile(r"is at http|Scheduler at|Registered to")
#: A command with one of these would change the machine, or reach for a host that is not the test's.
OUTSIDE = re.compile(r"(?<![\w.])/(etc|opt|srv|usr|var)\b|\$HOME|~/|\bsudo\b|//[\w.]+\.edu(?!\")")


@dataclass(frozen=True)
class Step:
    """One shell command, or a whole block in another language."""

    language: str
    text: str
    introduction: str


def tokens(page):
    return MarkdownIt().enable("table").parse(PAGES[page].read_text(encoding="utf-8"))


def steps(page):
    paragraph = ""
    for token in tokens(page):
        if token.type == "inline":
            paragraph = token.content
        elif token.info == "sh":
            for command in re.split(r"\n(?! |done\b)", token.content.strip()):
                yield Step("sh", command, paragraph)
        elif token.type in ("fence", "code_block"):
            yield Step(token.info, token.content, paragraph)


class Reader(contextlib.ExitStack):
    """Takes a page's steps in order, as in one terminal. It fails if any is left at the end.

    A command must succeed, unless it ends in `# fails` or `# keeps running`. A `text` block must be
    in the last output. A block whose introduction ends in a file's name is added to that file,
    or as a cell to that notebook.
    """

    def __init__(self, steps, folder):
        super().__init__()
        self.folder, self.left = folder, list(steps)
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        }
        #: The test's own hosts, ports and paths, in place of the page's.
        self.stand_ins = {}
        #: Each command's output, under its text on the page.
        self.printed = {}
        self.push(self._check_that_none_is_left)

    def follow(self, until=None):
        """To the end, or to just before the step that starts with `until`."""
        while self.left and not (until and self.left[0].text.startswith(until)):
            step = self.left.pop(0)
            if step.language == "sh":
                self.printed[step.text] = self._last = self._run(self._here(step.text))
            elif step.language == "text":
                assert step.text in self._last
            elif name := re.search(r"`([^`]*)`:$", step.introduction):
                self._add(self.folder / self._here(name[1]), step.text, step.language)

    def _here(self, text):
        for theirs, ours in self.stand_ins.items():
            text = text.replace(theirs, str(ours))
        assert not OUTSIDE.search(text), f"Give this a stand-in, or list it as untried: {text}"
        return text

    def _run(self, command):
        if command.endswith("# keeps running"):
            return self._start(command)
        script = f"{command}\nstatus=$?; printf '\\0'; env -0; exit $status"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        printed, *variables, _ = done.stdout.split("\0")
        assert done.returncode == command.endswith("# fails"), f"{command}\n{printed}{done.stderr}"
        self.environment = dict(variable.split("=", 1) for variable in variables)
        self.folder = Path(self.environment["PWD"])
        return printed

    def _start(self, command):
        program = Program(["bash", "-c", f"exec {command}"], self.folder, **self.environment)
        self.enter_context(program)
        wait_until(lambda: READY.search(program.log) or program.process.poll() is not None)
        assert program.process.poll() is None, f"{command}\n{program.log}"
        return program.log

    def _add(self, path, text, language):
        if path.suffix == ".ipynb":
            notebook = nbformat.read(path, 4)
            notebook.cells.append(
                MAKERS["code" if language == "python" else language](text.strip())
            )
            nbformat.write(notebook, path)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"\n\n{text}")

    def _check_that_none_is_left(self, error, *_):
        assert error or not self.left, f"Not followed: {self.left}"
