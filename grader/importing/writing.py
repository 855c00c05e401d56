"""Writes a draft as a notebook set."""

import builtins
import re
import warnings
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import Any

import jupytext
import tomlkit
from nbformat import v4

from grader.assignment import NOTEBOOKS, SETTINGS, SOLUTIONS
from grader.authoring.release import MAKERS, METADATA
from grader.importing.context import KNOWN_LIBRARIES, Context
from grader.importing.draft import Draft, Test, unique
from grader.importing.translation import Translation, Untranslatable
from grader.result import total
from grader.sandbox.host import scratch
from grader.syntax import names_in

TESTS, BY_HAND = "test_answers.py", "by-hand.md"
LEFT_TITLE = "# Tests that are marked by hand\n"
LEFT = "## {test.name}\n\nBecause {test.problem}.\n\n````python\n{test.original}\n````\n"
PLACEHOLDER = '''@pytest.mark.exercise("by_hand", points=0)
def test_by_hand():
    """Every point of this set is given by hand."""
    # A set needs one test. This one can go once there is another.'''
PLAIN_IMPORT = re.compile(r"^((?=\w+ (\w+))(?:from [\w.]+ )?import [\w.,* ]+)$", re.M)
#: Slow to import, and known to survive a fork.
WORTH_PRELOADING = "pandas scipy sklearn seaborn statsmodels sympy networkx datascience".split()


def write_notebook(draft: Draft, folder: Path) -> None:
    """With the solutions and the data: all that does not depend on which tests are carried over."""
    cells = []
    for part in draft.parts:
        roles = {"answer": part.answer, "checks": part.checks}
        about = {role: name for role, name in roles.items() if name}
        cells.append(MAKERS[part.cell.kind](part.cell.source.strip("\n"), metadata=about))
    text = _as_text(cells, "md")
    read = [(cell.source.strip(), cell.metadata) for cell in jupytext.reads(text, "md").cells]
    if read == [(cell.source.strip(), cell.metadata) for cell in cells]:
        files = {NOTEBOOKS[0]: text}
    else:  # Markdown cannot hold every cell as it is
        files = {
            NOTEBOOKS[1]: jupytext.writes(v4.new_notebook(cells=cells, metadata=METADATA), "ipynb")
        }
    if draft.has_solutions:
        answers = [
            v4.new_code_cell(_as_one_cell(part.solution), metadata={"title": part.answer})
            for part in draft.parts
            if part.solution is not None
        ]
        files[SOLUTIONS] = _as_text(answers, "py:percent")
    folder.mkdir(parents=True, exist_ok=True)
    scratch.fill(folder, {name: text.encode() for name, text in files.items()} | draft.files)


def write_tests(draft: Draft, folder: Path) -> dict[str, Test]:
    """With the settings. Gives the tests that were written, by their functions' names."""
    context = Context(draft)
    functions: list[str] = []
    written: dict[str, Test] = {}
    for part in draft.parts:
        if not part.checks:
            context.pass_cell(part)
        for test in part.tests:
            name = unique(re.sub(r"\W", "_", f"test_{test.name.removeprefix('test_')}"), written)
            try:
                if not test.problem:
                    functions.append(_function(name, test, Translation(test.code, context)))
                    written[name] = test
            except Untranslatable as obstacle:
                test.problem = str(obstacle)
            context.pass_test(test)
    text = "\n\n\n".join(["import pytest", *(functions or [PLACEHOLDER])])
    (folder / TESTS).write_text(f"{text}\n", "utf-8")
    (folder / SETTINGS).write_text(_settings(draft), "utf-8")
    if sections := [LEFT.format(test=test) for test in draft.tests if test.problem]:
        (folder / BY_HAND).write_text("\n".join([LEFT_TITLE, *sections]), "utf-8")
    return written


def _as_text(cells: list[Any], form: str) -> str:
    options = {"notebook_metadata_filter": "-all", "main_language": "python"}
    return str(jupytext.writes(v4.new_notebook(cells=cells, metadata={"jupytext": options}), form))


def _as_one_cell(code: str) -> str:
    """A comment must not pass for the start of the next cell."""
    return re.sub(r"(?m)^([ \t]*)#[ \t]*(%%(?!\w)|In\[|<codecell>)", r"\1# - \2", code).strip("\n")


def _function(name: str, test: Test, translation: Translation) -> str:
    with_data = ", ".join(f'"{symbol}"' for symbol in sorted(test.operators - {""}))
    body = f"    sandbox.allow_operators({with_data})\n" * bool(test.operators) + translation.body
    if title := translation.title:
        is_plain = not re.search(r'\\|"""|"$', title)
        body = f'    """{title}"""\n{body}' if is_plain else f"    {title!r}\n{body}"
    if not re.search(r"(?m)^\s*[^#\s]", body):
        raise Untranslatable("it is empty")
    fixtures = "student, sandbox" if "sandbox." in body else "student"
    lines = [
        *["@pytest.mark.public"] * test.public,
        f'@pytest.mark.exercise("{test.exercise}", points={test.points:.12g})',
        f"def {name}({fixtures}):\n{body}",
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(function := "\n".join(lines), name, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise Untranslatable(f"it cannot be made a function ({error.msg})") from error
    return function


def _settings(draft: Draft) -> str:
    used = names_in(*(part.code for part in draft.parts)).packages
    settings: dict[str, Any] = {
        "title": draft.name,
        "points": total(
            [*(test.points for test in draft.tests), *(one for one, _ in draft.manual.values())]
        ),
        "setup": _text(f"{_supplied_imports(draft)}\n\n{draft.setup}"),
        "preload": [name for name in WORTH_PRELOADING if name in used and find_spec(name)],
    }
    names = [*(test.exercise for test in draft.tests), *draft.manual]
    exercises = {name: own for name in names if (own := _exercise(draft, name))}
    if all(test.problem for test in draft.tests):
        exercises["by_hand"] = {"use": "practice"}
    return tomlkit.dumps(settings | ({"exercises": exercises} if exercises else {}))


def _exercise(draft: Draft, name: str) -> dict[str, Any]:
    """Its settings. A person marks its manual part, and each test that is not carried over."""
    tests = [test for test in draft.tests if test.exercise == name]
    left = [test for test in tests if test.problem]
    points, answer = draft.manual.get(name, (0, ""))
    steps = {"The answer is right": points} | {f"It would pass {t.name}": t.points for t in left}
    source = f"{SOLUTIONS} and {BY_HAND}" if left else SOLUTIONS
    model = {"answer": _text(answer.strip() or f"See `{name}` in {source}.")}
    if rubric := {step: round(worth, 12) for step, worth in steps.items() if worth}:
        return model | {"rubric": rubric}
    if any(test.points for test in tests):
        return {}
    return {"use": "practice"} | (model if left == tests else {})


def _supplied_imports(draft: Draft) -> str:
    """Those above the first answer, and those of the tests, on which answers could rely too."""
    opening = takewhile(lambda part: part.solution is None and not part.checks, draft.parts)
    lines = [line for part in opening for line, _ in PLAIN_IMPORT.findall(part.code)]
    for line, module in PLAIN_IMPORT.findall("\n".join(test.visible for test in draft.tests)):
        names = set(re.findall(r"\w+|\*", line.rpartition("import ")[2]))
        if module in KNOWN_LIBRARIES and names.isdisjoint(["*", *vars(builtins)]):
            lines.append(line)
    return "\n".join(dict.fromkeys(lines))


def _text(text: str) -> Any:
    """Literal where TOML allows, so that backslashes stay readable."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text.strip().expandtabs(4))
    is_literal = "'''" not in text and not text.endswith("'")
    is_long = "\n" in text or "'" in text
    return tomlkit.string(text, literal=is_literal, multiline=is_long)
