"""Which names a piece of code binds and uses at its top level."""

import ast
import re
import warnings
from collections.abc import Iterable

from IPython.core.inputtransformer2 import TransformerManager

HARMLESS_MAGIC = re.compile(r"^(%%(time|capture)|%matplotlib)\b.*", re.M)
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda


def as_python(cell: str) -> str:
    """Raises SyntaxError if it is not even a cell of IPython's."""
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(cell := HARMLESS_MAGIC.sub("", cell))
        except SyntaxError:
            ast.parse(cell := TransformerManager().transform_cell(cell))
    return cell


class Names:
    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        #: Every mention of a top-level name.
        self.mentions: list[ast.Name] = []
        self.bound: set[str] = set()
        #: Read or deleted before it is bound; and read by a function, whenever that is called.
        self.early: set[str] = set()
        self.late: set[str] = set()
        for node in nodes:
            self._visit(node, frozenset(), self.early)

    @property
    def needed(self) -> set[str]:
        return self.early | (self.late - self.bound)

    @property
    def deleted(self) -> set[str]:
        return {one.id for one in self.mentions if isinstance(one.ctx, ast.Del)}

    def _visit(self, node: ast.AST, inner: frozenset[str], reads: set[str]) -> None:
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.Name(name, context) if name not in inner:
                self.mentions.append(node)
                if isinstance(context, ast.Store):
                    self.bound.add(name)
                elif name not in self.bound or reads is self.late:
                    reads.add(name)
            case ast.AugAssign(ast.Name(name)) if name not in inner | self.bound:
                reads.add(name)
            case ast.Assign(value=first) | ast.NamedExpr(value=first) | ast.For(iter=first):
                children.sort(key=lambda child: child is not first)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._visit(source := node.generators[0].iter, inner, reads)
                inner |= _bound_in(one.target for one in node.generators)
                children = [
                    part
                    for child in children
                    for part in (
                        ast.iter_child_nodes(child) if child in node.generators else [child]
                    )
                    if part is not source
                ]
        if (own := _named(node)) and own not in inner:
            self.bound.add(own)
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            body = [node.body] if isinstance(node, ast.Lambda) else node.body
            children = [child for child in children if child not in body]
            local = _bound_in([] if isinstance(node, ast.ClassDef) else [node.args, *body])
            for one in body:
                if isinstance(node, ast.ClassDef):  # whose names its methods do not see
                    local = _bound_in([one]) if not _named(one) else frozenset({str(_named(one))})
                self._visit(one, inner | local, self.late)
        for child in children:
            self._visit(child, inner, reads)


def _named(node: ast.AST) -> str | None:
    """The name that it binds by other means than assignment."""
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    name = getattr(node, "name", None)
    return name if isinstance(name, str) else None


def _bound_in(nodes: Iterable[ast.AST]) -> frozenset[str]:
    bound, declared = set[str | None](), set[str]()
    for node in (part for one in nodes for part in ast.walk(one)):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                bound.add(name)
            case ast.Global(names):
                declared.update(names)
            case _:
                bound.add(_named(node))
    return frozenset(filter(None, bound - declared))
