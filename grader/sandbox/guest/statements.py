"""What the syntax of a cell's statements shows."""

import ast
from collections.abc import Iterable, Iterator


def separated(statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The smallest parts that can run on their own, so that one's failure spares the others."""
    for statement in statements:
        match statement:
            case ast.Import(names=[_, _, *_] as modules):
                yield from (ast.copy_location(ast.Import([module]), module) for module in modules)
            case ast.If(
                test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])
            ):
                yield from separated(statement.body)
            case _:
                yield statement


def altered_by(statement: ast.stmt) -> Iterator[str]:
    """The names whose objects it assigns into: `w[0] = 1`, `Model.k = 5`, `w += 1`."""
    match statement:
        case ast.Assign(targets):
            places = [target for target in targets if not isinstance(target, ast.Name)]
        case ast.AugAssign(target):
            places = [target]
        case _:
            return
    for place in places:
        while isinstance(place, ast.Subscript | ast.Attribute):
            place = place.value
        if isinstance(place, ast.Name):
            yield place.id


def defined_by(statement: ast.stmt) -> set[str]:
    """The names that it binds, if it is a definition and nothing else."""
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.AnnAssign(ast.Name(name)):
            return {name}
        case ast.Assign(targets) if not any(altered_by(statement)):
            parts = [part for target in targets for part in ast.walk(target)]
            return {part.id for part in parts if isinstance(part, ast.Name)}
    return set()
