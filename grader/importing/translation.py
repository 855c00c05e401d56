"""Turns a test that was a cell of the notebook into one that reaches it from the judge."""

import ast
import builtins
import os
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from grader.importing.context import NOSE, Context
from grader.importing.draft import SANDBOX, STUDENT
from grader.importing.magics import as_python
from grader.syntax import Names

#: Libraries whose state is the student's, or whose objects cannot cross. Tests use the sandbox's.
IN_THE_SANDBOX = {
    *"os shutil glob pathlib inspect subprocess tempfile sqlite3".split(),
    *"matplotlib seaborn datascience statsmodels sympy networkx torch openpyxl PIL".split(),
}
#: Libraries that work on values, and do not run text that they are given, as `timeit` would.
IN_THE_JUDGE = """
    abc array ast base64 bisect builtins calendar cmath collections contextlib copy csv dataclasses
    datetime decimal difflib dis enum fractions functools grader hashlib heapq io itertools json
    keyword math mock nose numbers numpy operator pandas pprint pylab pytest random re scipy sklearn
    statistics string struct sys textwrap time traceback types typing unicodedata unittest warnings
    IPython
""".split()
#: Names that would do something else in the judge, and what that is.
OBSTACLES = {
    r".*get_ipython|Out|__main__": "uses IPython's commands or history",
    r".*pickle|__import__|compile$|builtins\.(exec|eval)|unittest\.main|.*TestRunner": (
        "loads or runs code, which could be the student's"
    ),
    r"sys\.(stderr|stdin|modules|set\w+)|warnings\.(catch|warn)\w*|.*\.(seterr|errstate|warns)|"
    r".*\.getcontext|.*patch\.(dict|multiple)": (
        "watches or changes the state of Python, which the student's code does not share"
    ),
    r"id$|.*\.(shares_memory|may_share_memory|base$)": "asks where a value is kept in memory",
}
HELPER_OBSTACLE = re.compile(
    r"\b(patch\b|get_ipython|__main__\.|import __main__|exec\(|eval\(|query\(|pickle|timeit)"
)
PATCH = re.compile(r"mock\.patch(\.object)?$")
#: These parse text, which may be that of a file that the student's code wrote.
READERS = re.compile(r"pandas\.read_(csv|table|json)|numpy\.(loadtxt|genfromtxt)")
RESERVED = "student", "sandbox"


class Untranslatable(Exception):
    """Its message finishes the sentence "It is marked by hand, as ..."."""


class Translation:
    def __init__(self, code: str, context: Context) -> None:
        try:
            code = as_python(code).strip("\n")
        except (SyntaxError, ValueError) as error:
            raise Untranslatable(f"it is not valid Python ({error})") from error
        self._context, self._edits = context, dict[ast.AST, str]()
        statements = ast.parse(code).body
        self.title = " ".join((ast.get_docstring(ast.Module(statements, [])) or "").split())
        if self.title and statements[1:] and statements[1].lineno > (statements[0].end_lineno or 0):
            code = "\n".join(code.split("\n")[statements[0].end_lineno :]).strip("\n")
        code = self._without_stars(
            re.sub(r"(?<![\w.])([A-Za-z_][\w.]*)\.__class__", r"type(\1)", code)
        )
        prelude, own = context.prelude(code), Names(ast.parse(code).body).bound
        self._code = "\n".join([*prelude, code])
        self._tree = ast.parse(self._code)
        self._modules = dict(_imported(self._tree))
        self._refuse_obstacles()
        self._reach_names(own)
        self._reach_libraries()

    @property
    def body(self) -> str:
        """Indented, apart from the lines inside strings."""
        code = _edited(self._code, self._tree, self._edits).strip("\n")
        inside = {
            line
            for node in ast.walk(ast.parse(code))
            if isinstance(node, ast.Constant | ast.JoinedStr)
            for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)
        }
        lines = enumerate(code.split("\n"), 1)
        return "\n".join(text if n in inside or not text else f"    {text}" for n, text in lines)

    def _without_stars(self, code: str) -> str:
        def spelt_out(star: re.Match[str]) -> str:
            if (names := self._context.names_in(star[2])) is None:
                raise Untranslatable(f"it has `from {star[2]} import *`")
            used = sorted(set(names) & set(re.findall(r"\w+", code)))
            return f"{star[1]}from {star[2]} import {', '.join(used)}" if used else f"{star[1]}pass"

        return re.sub(r"(?m)^([ \t]*)from ([\w.]+) import \*", spelt_out, code)

    def _dotted(self, node: ast.AST) -> str:
        """Such as "numpy.mean" for `np.mean`; empty unless it starts with an imported name."""
        match node:
            case ast.Name(name):
                return self._modules.get(name, "")
            case ast.Attribute(owner, name) if start := self._dotted(owner):
                return f"{start}.{name}"
        return ""

    def _refuse_obstacles(self) -> None:
        unbound = Names(self._tree.body).needed - self._context.bound
        fixed = {call.func for call in self._calls() if _has_fixed_text(call)}
        for node in ast.walk(self._tree):
            name = self._meaning(node, unbound)
            last = node.attr if isinstance(node, ast.Attribute) else self._dotted(node)
            if last.rpartition(".")[2] in ("eval", "query") and node not in fixed:
                name = "compile"
            for pattern, obstacle in OBSTACLES.items():
                if re.match(rf"(?:{pattern})(?!\w)", name):
                    raise Untranslatable(f"it {obstacle} (`{ast.unparse(node)[:60]}`)")
            if isinstance(node, ast.Name) and node.id in unbound and name.startswith("assert"):
                raise Untranslatable(f"it is unclear where `{name}` comes from")
        for path in {self._dotted(node) for node in ast.walk(self._tree)} - {""}:
            top = path.partition(".")[0]
            own = [
                text for name, text in self._context.modules.items() if name.split(".")[0] == top
            ]
            if found := HELPER_OBSTACLE.search("\n".join(own)):
                raise Untranslatable(f"the module `{top}`, which it needs, has `{found[0]}`")
            if not own and top not in {*IN_THE_JUDGE, *IN_THE_SANDBOX, *self._context.students}:
                raise Untranslatable(
                    f"it needs `{top}`, which is not known to be safe in the judge"
                )

    def _calls(self) -> list[ast.Call]:
        return [node for node in ast.walk(self._tree) if isinstance(node, ast.Call)]

    def _refuse_own_code(self, mentions: list[ast.Name], theirs: set[ast.Name]) -> None:
        """The student can replace the sandbox's `eval`, so it gets no text but the student's."""
        harmless = {
            call.func
            for call in self._calls()
            if len(call.args) == 1 and not call.keywords and _source(call.args[0]) in theirs
        }
        for node in set(mentions) - theirs - harmless:
            is_builtin = node.id in ("eval", "exec") and node.id not in self._modules
            if is_builtin and isinstance(node.ctx, ast.Load):
                raise Untranslatable(f"it could show its own code to the student's `{node.id}`")

    def _meaning(self, node: ast.AST, unbound: set[str]) -> str:
        """Its name, or that of an obstacle that it amounts to."""
        match node:
            case ast.Name(name) if name in unbound and name != "id":
                return name
            case ast.Attribute(_, "base") if "numpy" in self._modules.values():
                return "id"
            case ast.Call(ast.Name("id"), [ast.Subscript()]) | ast.Compare(
                ast.Subscript(), [ast.Is() | ast.IsNot()], [ast.Subscript()]
            ):
                return "id"
            case ast.keyword("allow_pickle"):
                return "compile"
            case ast.Call(ast.Name("setattr" | "delattr"), [owner, *_]) if self._dotted(owner):
                return "sys.modules"
            case ast.Call(function, [ast.Constant(str(target)), *_]):
                if PATCH.search(self._dotted(function)) and not target.startswith("__main__"):
                    return target
        return self._dotted(node)

    def _reach_names(self, rebound: set[str]) -> None:
        """The notebook's names get `student.`, also where the test rebinds one that it uses."""
        names, context = Names(self._tree.body), self._context
        defined = {n.name: n for n in ast.walk(self._tree) if isinstance(n, ast.FunctionDef)}
        shared = (names.early | names.deleted) & context.bound
        shared |= context.globals - vars(builtins).keys()
        shared -= self._modules.keys() | (context.supplied - rebound) & names.bound
        theirs = (names.needed - names.bound - vars(builtins).keys()) | shared
        for name in shared & names.bound & defined.keys():
            self._edits[defined[name]] = f"student.{name} = {name}"
        outer = set(names.mentions)
        untouched = theirs - names.bound
        self._refuse_own_code(names.mentions, {one for one in outer if one.id in untouched})
        for node in ast.walk(self._tree):
            match node:
                case ast.Name(name) if name in (STUDENT, SANDBOX):
                    self._edits[node] = name.strip("_")
                case ast.Name(name) if node in outer and name in theirs:
                    self._edits[node] = (
                        f"student[{name!r}]" if name[:2] == "__" else f"student.{name}"
                    )
                case ast.Name(name) | ast.arg(name) if name in RESERVED:
                    self._edits[node] = f"{name}_"
                case ast.Call(ast.Name("globals" | "locals" | "dir" | "vars"), []):
                    self._edits[node] = "student"
                case ast.Global(declared):
                    own = ", ".join(name for name in declared if name not in theirs)
                    self._edits[node] = f"nonlocal {own}" if own else "pass"

    def _reach_libraries(self) -> None:
        """Patches and files are the sandbox's, where the student's code meets them."""
        patched = {
            self._dotted(node)
            for node in ast.walk(self._tree)
            if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        } - {"", "sys.stdout"}
        for node in ast.walk(self._tree):
            match node:
                case ast.Import() | ast.ImportFrom():
                    self._import(node)
                case ast.Attribute(owner) if self._dotted(node) in patched:
                    self._edits[owner] = f'sandbox.library("{self._dotted(owner)}")'
                case ast.Call(function, [target, *rest]) if PATCH.search(self._dotted(function)):
                    if ast.unparse(target) in ("'sys.stdout'", "sys"):
                        if rest and self._dotted(target) and ast.unparse(rest[0]) != "'stdout'":
                            raise Untranslatable("it patches `sys`")
                    elif self._dotted(function).endswith("patch"):
                        self._edits[function] = "sandbox.patch"
                    else:
                        self._edits[function] = "sandbox.patch_object"
                        if path := self._dotted(target):
                            self._edits[target] = f'sandbox.library("{path}")'
                case ast.Call(function, [ast.Constant(str(name)) as file, *_]):
                    is_ours = os.path.normpath(name) in self._context.files
                    if READERS.fullmatch(self._dotted(function)) and not is_ours:
                        self._edits[file] = f"sandbox.file({name!r})"

    def _import(self, statement: ast.Import | ast.ImportFrom) -> None:
        paths = dict(_imported(statement))
        theirs = IN_THE_SANDBOX | self._context.students
        if any(path.partition(".")[0] in theirs for path in paths.values()):
            self._edits[statement] = "; ".join(
                f'{name} = sandbox.library("{path}")'
                if path.partition(".")[0] in theirs
                else _import_of(name, path)
                for name, path in paths.items()
            )
        elif any(path.partition(".")[0] == "nose" for path in paths.values()):
            self._edits[statement] = "; ".join(
                _import_of(name, re.sub(r"^nose(\.tools)?", NOSE, path))
                for name, path in paths.items()
            )


def _has_fixed_text(call: ast.Call) -> bool:
    if not call.args:
        return not call.keywords
    return isinstance(first := call.args[0], ast.Constant) and isinstance(first.value, str)


def _source(node: ast.expr) -> ast.expr:
    """The name from which the whole value comes, if there is one."""
    match node:
        case ast.Attribute(owner) | ast.Subscript(owner) | ast.Call(ast.Name() as owner):
            return _source(owner)
        case ast.Call(method, [], []):
            return _source(method)
    return node


def _imported(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each imported name, with the dotted path of what it stands for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if isinstance(node, ast.ImportFrom):
                    yield alias.asname or alias.name, f"{node.module}.{alias.name}"
                else:
                    first = alias.name.partition(".")[0]
                    yield alias.asname or first, alias.name if alias.asname else first


def _import_of(name: str, path: str) -> str:
    module, _, last = path.rpartition(".")
    return f"from {module} " * bool(module) + f"import {last}" + f" as {name}" * (name != last)


def _edited(code: str, tree: ast.AST, edits: dict[ast.AST, str]) -> str:
    """The text keeps its comments and layout. An edit of a function is a line that follows it."""
    source = code.encode()
    starts = [0, 0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]

    def span(node: Any) -> tuple[int, int]:
        return starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset

    def changes(node: Any) -> Iterator[tuple[int, int, str]]:
        if isinstance(node, ast.JoinedStr):  # whose parts have no positions before Python 3.12
            if any(part in edits for part in ast.walk(node)):
                yield *span(node), ast.unparse(_Renaming(edits).visit(node))
        elif node in edits and not isinstance(node, ast.FunctionDef):
            yield *span(node), edits[node]
        else:
            for child in ast.iter_child_nodes(node):
                yield from changes(child)
            if node in edits:
                start, end = span(node)
                margin = source[starts[node.lineno] : start].decode()
                yield end, end, f"\n{margin}{edits[node]}"

    for start, end, text in sorted(changes(tree), reverse=True):
        source = source[:start] + text.encode() + source[end:]
    return source.decode()


class _Renaming(ast.NodeTransformer):
    def __init__(self, edits: dict[ast.AST, str]) -> None:
        self._edits = edits

    def visit(self, node: ast.AST) -> ast.AST:
        return ast.Name(self._edits[node]) if node in self._edits else self.generic_visit(node)
