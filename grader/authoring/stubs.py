"""The place for an answer: the solution's signature and docstring, and nothing else of it."""

import ast
import re
from textwrap import indent

from grader.authoring.library import Definition
from grader.errors import UserError

BODY = "# Your code here.\nraise NotImplementedError"


def stub_for(name: str, definition: Definition, is_called: bool) -> str:
    node = definition.node
    if isinstance(node, ast.FunctionDef):
        return _function(name, node)
    if isinstance(node, ast.ClassDef):
        methods = [
            _function(method.name, method)
            for method in node.body
            if isinstance(method, ast.FunctionDef) and not re.match("_(?!_)", method.name)
        ]
        parts = [*_docstring(node), *methods] or ["# Your code here.\npass"]
        return f"class {name}:\n" + indent("\n\n".join(parts), "    ")
    if is_called:
        raise UserError(
            f"{definition.file}, line {node.lineno}: the tests call `{name}`, but it has no "
            "signature to make a stub from. Define it with `def`."
        )
    return f"{name} = None  # Your answer here."


def _function(name: str, node: ast.FunctionDef) -> str:
    arguments = ast.parse(f"def f({ast.unparse(node.args)}): ...").body[0].args  # type: ignore[attr-defined]
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None  # it may name types that the notebook does not have
    kinds = {"property", "staticmethod", "classmethod"} & set(map(ast.unparse, node.decorator_list))
    head = "".join(f"@{kind}\n" for kind in kinds) + f"def {name}({ast.unparse(arguments)}):\n"
    return head + indent("\n".join([*_docstring(node), BODY]), "    ")


def _docstring(node: ast.FunctionDef | ast.ClassDef) -> list[str]:
    """Its prose. An example could be the very answer that is asked for."""
    prose = re.split(r"^\s*>>>", ast.get_docstring(node) or "", maxsplit=1, flags=re.M)[0].strip()
    if not prose:
        return []
    prose = prose.replace('"""', "'''") + ("\n" if "\n" in prose or prose[-1] in '"\\' else "")
    return [f'{"r" * (chr(92) in prose)}"""{prose}"""']
