"""otter's two kinds of test, doctests and functions, as plain code with its points."""

import ast
import builtins
import contextlib
import doctest
import re
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

import yaml

from grader.errors import UserError
from grader.importing.draft import SANDBOX, STUDENT, Part, Test
from grader.submission import Cell

CONFIG = re.compile(
    r"\A[^\n]*#\s*BEGIN\s*TEST\s*CONFIG.*?\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*",
    re.I | re.M | re.S,
)
HIDDEN = re.compile(r"\A[ \t]*#.*\bhidden\b.*", re.I)
#: A case's settings, and its `original`, `code` and `visible` as a Test has them.
Case = dict[str, Any]


def from_cells(question: dict[str, Any], cells: list[Any], is_ok_format: bool) -> Part:
    cases = []
    for cell in cells:
        config = CONFIG.match(cell.source)
        case = {"hidden": bool(HIDDEN.match(cell.source)), "original": cell.source}
        case |= (config and yaml.safe_load(config[1])) or {}
        code = (CONFIG if config else HIDDEN).sub("", cell.source).strip("\n")
        shown = "".join(
            one.get("text", "") + one.get("data", {}).get("text/plain", "")
            for one in cell.get("outputs", [])
        )
        try:
            *first, last = statements = ast.parse(code).body
        except (SyntaxError, ValueError):
            cases.append(case | {"code": code, "visible": ""})
            continue
        if is_ok_format:
            examples = [doctest.Example(ast.unparse(one), "") for one in first]
            cases.append(case | _doctest([*examples, doctest.Example(ast.unparse(last), shown)]))
        else:
            cases.append(case | _function(statements[0], []) | {"visible": code})
    return _part(question, cases)


def from_file(path: Path) -> Part:
    settings: dict[str, Any] = {}
    cases, helpers = [], []
    try:
        for statement in ast.parse(path.read_bytes()).body:
            match statement:
                case ast.Assign(
                    [ast.Name("test" | "name" | "points" | "all_or_nothing" as name)], value
                ):
                    settings[name] = ast.literal_eval(value)
                case ast.FunctionDef(
                    decorator_list=[ast.Call(ast.Name("test_case"), given, named)]
                ):
                    case = dict(zip(("name", "points", "hidden"), given, strict=False))
                    case |= {str(one.arg): one.value for one in named}
                    own = {key: ast.literal_eval(value) for key, value in case.items()}
                    cases.append((own | {"original": ast.unparse(statement)}, statement))
                case _ if not re.match(
                    r"OK_FORMAT|from otter|import otter", ast.unparse(statement)
                ):
                    helpers.append(statement)
    except (SyntaxError, ValueError) as error:
        raise UserError(
            f"{path.name} cannot be read without running it. Give its settings as plain values."
        ) from error
    if "test" not in settings:
        found = [own | _function(function, helpers) for own, function in cases]
        return _part({"name": path.stem} | settings, found)
    found = []
    for suite in settings["test"]["suites"]:
        for case in suite["cases"]:
            text = "\n".join(map(dedent, [suite.get("setup") or "", case["code"]])).strip()
            examples = doctest.DocTestParser().get_examples(text)
            found.append({"hidden": True, "original": text} | case | _doctest(examples))
    return _part({"name": path.stem} | settings["test"], found)


def _doctest(examples: list[doctest.Example]) -> Case:
    code, visible = [], []
    for example in examples:
        source, wanted = example.source.strip(), example.want.strip("\n")
        before, value = _ending(source)
        flags = sum(flag for flag, is_on in example.options.items() if is_on)
        expectation = repr(wanted) + f", {flags}" * bool(flags)
        if example.exc_msg:
            kind, _, message = example.exc_msg.strip().partition(": ")
            kind = kind if hasattr(builtins, kind) else "Exception"
            raises = f"with pytest.raises({kind}, match={re.escape(message) or None!r}):"
            code += ["import pytest", raises, indent(source, "    ")]
            continue
        if value:
            code += before
            visible += before
            source = value
            code.append(f"{SANDBOX}.shows({value}, {expectation})")
        else:
            code += [source, *[f"{SANDBOX}.shows(None, {expectation})"] * bool(wanted)]
        if value and wanted in ("True", "np.True_"):
            visible.append(f"assert {value}")
        else:
            visible.append(f"display({value})" if value and wanted else source)
            visible += [indent(f"Should show:\n{wanted}", "# ", lambda _: True)] * bool(wanted)
    return {"code": "\n".join(code), "visible": "\n".join(visible)}


def _ending(source: str) -> tuple[list[str], str]:
    """If it ends in an expression: the statements before that, and the expression."""
    with contextlib.suppress(SyntaxError, ValueError):
        *first, last = ast.parse(source).body
        if isinstance(last, ast.Expr):
            return list(map(ast.unparse, first)), ast.unparse(last.value)
    return [], ""


def _function(function: ast.stmt, helpers: list[ast.stmt]) -> Case:
    """Its parameters are the notebook's names, and `env` is all of them."""
    body = function.body if isinstance(function, ast.FunctionDef) else [function]
    code = "\n".join(map(ast.unparse, [*helpers, *body]))
    if isinstance(function, ast.FunctionDef) and any(a.arg == "env" for a in function.args.args):
        return {"code": f"env = {STUDENT}\n{code}", "visible": f"env = globals()\n{code}"}
    return {"code": code, "visible": code}


def _part(question: dict[str, Any], cases: list[Case]) -> Part:
    name, tests = str(question["name"]), []
    worth = _points(question.get("points"), [case.get("points") for case in cases])
    for number, (case, points) in enumerate(zip(cases, worth, strict=True), 1):
        if hint := case.get("failure_message"):
            case["code"] = f"{SANDBOX}.hint({str(hint)!r})\n{case['code']}"
        is_public = not case.get("hidden")
        tests.append(
            Test(f"{name}_{number}", name, points, is_public, case["original"], case["code"])
        )
    if question.get("all_or_nothing") and len(tests) > 1:
        original, code = ("\n".join(case[key] for case in cases) for key in ("original", "code"))
        whole = Test(f"{name}_all", name, sum(worth), all(t.public for t in tests), original, code)
        for test in tests:
            test.points = 0
        tests = [*(test for test in tests if test.public), whole]
    visible = [case["visible"] for case in cases if not case.get("hidden")]
    text = "\n".join([f"# Checks of {name}", *visible])
    return Part(Cell("code", text), checks=name, tests=tests)


def _points(whole: Any, given: list[float | None]) -> list[float]:
    """Cases without points of their own share what is left."""
    if isinstance(whole, list):
        whole, given = None, whole
    elif isinstance(whole, dict):
        whole = whole.get("each", 1) * len(given)
    fixed = sum(filter(None, given))
    left = max((fixed or 1) if whole is None else whole, fixed) - fixed
    return [left / given.count(None) if points is None else float(points) for points in given]
