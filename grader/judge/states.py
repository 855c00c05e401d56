"""Finds the earlier states of a notebook in which an answer may have been right.

A later statement that changes what an answer uses is one of two things. In a *clash*, the name is
wanted for something else, as when the next exercise has a `df` too. Otherwise it is a *rival*
version of the answer. Only the state before the first clash gives final marks, and it is chosen
before any test is run in it. So guesses cannot add up.
"""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.sandbox.limits import Step
from grader.sandbox.wire.incidents import BLANK, FUNCTION, Binding, How
from grader.submission import Cell
from grader.syntax import Names, code_in, is_stub

MOST_STATES = 3
HEADING = re.compile(r"^[ \t]*(?:#|[*_]*(?:exercise|question|problem|task|part|q\d))", re.I | re.M)
#: A statement that calls one of these only looks at a value.
SHOWING = {"print", "display"}
#: Up to here, a whole number can be guessed.
SMALL = 10


@dataclass(frozen=True)
class State:
    """The notebook as it stands before `step`, which changes `name`."""

    step: Step
    name: str
    #: Whether this is the answer's own place, after which come only clashes.
    is_own_place: bool
    #: Whether the name is the answer's own, and gets a rival version. Then the last one counts.
    is_withdrawn: bool
    #: Whether the new value is typed out, as a guess would be.
    is_literal: bool


@dataclass(frozen=True, eq=False)
class Statement:
    cell: int
    syntax: ast.stmt

    @cached_property
    def names(self) -> Names:
        return Names([self.syntax])

    @property
    def start(self) -> tuple[int, int]:
        return self.cell, self.syntax.lineno


class Revisions:
    """What a notebook does to one exercise's names, once that exercise is answered."""

    def __init__(
        self,
        cells: Sequence[Cell],
        bindings: Sequence[Binding],
        answers: Collection[str],
        later_answers: Collection[str],
    ) -> None:
        """`later_answers` are the names that the exercises after this one ask for."""
        self._cells, self._answers = cells, answers
        self._later_answers = {*later_answers} - {*answers}
        self._bindings: dict[str, list[Binding]] = defaultdict(list)
        for binding in sorted(bindings):
            self._bindings[binding.name].append(binding)
        self._definitions = {name: self._definition(name) for name in answers}
        defined = [one.step for one in self._definitions.values() if one]
        self._answered_at = max(defined, default=None)

    def states(self) -> list[State]:
        """The answer's own place, if it has one. Then the first state, and the latest ones."""
        changes = sorted(self._changes())
        clashes = [change for change in changes if self._is_clash(change)]
        after = [change for change in changes if clashes and change >= clashes[0]]
        own_place = clashes[0] if clashes and after == clashes else None
        states: dict[Step, State] = {}
        for change in *clashes[:1], *changes[:1], *changes[::-1]:
            is_withdrawn = change.name in self._answers and change not in clashes
            is_literal = _is_literal(self._statement_at(change.step).syntax)
            state = State(change.step, change.name, change == own_place, is_withdrawn, is_literal)
            states.setdefault(change.step, state)
        return [*states.values()][:MOST_STATES]

    def _definition(self, answer: str) -> Binding | None:
        """A function's last version, or a value's first."""
        real = [one for one in self._bindings[answer] if one.holds != BLANK]
        functions = [one for one in real if one.holds.startswith(FUNCTION)]
        if not functions:
            return real[0] if real else None
        # One that takes other arguments may be another function with the same name.
        first = functions[0].holds
        return [one for one in functions if first == FUNCTION or one.holds in (first, FUNCTION)][-1]

    def _changes(self) -> Iterable[Binding]:
        for bindings in self._bindings.values():
            for before, change in zip([None, *bindings], bindings, strict=False):
                is_later = self._answered_at is not None and change.step > self._answered_at
                if is_later and self._replaces(before, change):
                    yield change

    def _replaces(self, before: Binding | None, change: Binding) -> bool:
        if before is None:
            return change.name in vars(builtins)
        if self._is_value(change.name) and before.step[0] == change.step[0]:
            # A value is often built in several steps, and its first steps are no answer.
            return self._defines_later_answer(before.step[:2], change.step[:2])
        return True

    def _is_clash(self, change: Binding) -> bool:
        bindings = self._bindings[change.name]
        position = bindings.index(change)
        if position == 0 or change.how == How.DELETED or change.holds == BLANK:
            return True
        before, later = bindings[position - 1], bindings[position + 1 :]
        if self._is_value(change.name):
            if self._is_in_later_exercise(change):
                return True
            if self._headings_below:  # which show that this is still the answer's own part
                return False
        if self._is_by_the_way(before, change, is_last=not later):
            return True
        return self._has_other_use(change, until=later[0].step[:2] if later else None)

    def _is_by_the_way(self, before: Binding, change: Binding, is_last: bool) -> bool:
        """Whether its form is not one in which anybody writes a new version."""
        statement = self._statement_at(change.step)
        names = statement.names
        if self._is_value(change.name) and change.name in names.early:
            return False  # it goes on from the earlier value
        if change.name in names.bound_by_import:
            return True
        if isinstance(statement.syntax, ast.For | ast.While | ast.With):
            return True
        if change.how == How.CHANGED:  # to set `w[0]` again and again is to try values
            is_only_one = is_last and before.how == How.BOUND
            return is_only_one or change.name not in names.assigned_into
        are_functions = before.holds.startswith(FUNCTION) and change.holds.startswith(FUNCTION)
        return change.holds != before.holds and not are_functions

    def _is_value(self, name: str) -> bool:
        definition = self._definitions.get(name)
        return definition is not None and not definition.holds.startswith(FUNCTION)

    def _has_other_use(self, change: Binding, until: tuple[int, int] | None) -> bool:
        """Whether this version serves other code than the answer, and is not only looked at."""
        own = self._statement_at(change.step)
        functions = {*self._answers, *self._bindings}
        is_setting = not change.holds.startswith(FUNCTION) and self._is_in_later_exercise(change)
        for statement in self._statements:
            if statement.cell < own.cell or statement is own or _only_shows(statement, functions):
                continue
            if until and statement.start >= until:
                break
            names = statement.names
            read = names.read if statement.start > own.start else names.late
            if names.bound & functions and names.late:  # a part of the answer itself
                continue
            if change.name in read or (is_setting and read & functions):
                return True
        return False

    def _is_in_later_exercise(self, change: Binding) -> bool:
        assert self._answered_at
        cell = change.step[0]
        if any(heading < cell for heading in self._headings_below):
            return True
        # A later answer that is made from this version shows nothing about where it belongs.
        own_line = change.step[:2]
        return self._defines_later_answer(self._answered_at[:2], own_line) or (
            cell > self._answered_at[0] and self._defines_later_answer(own_line, (cell + 1, 0))
        )

    def _defines_later_answer(self, after: tuple[int, int], until: tuple[int, int]) -> bool:
        return any(
            after <= statement.start <= until
            and not is_stub(statement.syntax)
            and not self._later_answers.isdisjoint(statement.names.bound)
            for statement in self._statements
        )

    @cached_property
    def _headings_below(self) -> list[int]:
        assert self._answered_at
        return [
            number
            for number, cell in enumerate(self._cells, 1)
            if number > self._answered_at[0] and cell.kind != "code" and HEADING.search(cell.source)
        ]

    @cached_property
    def _statements(self) -> list[Statement]:
        """From the cell in which the exercise was answered."""
        assert self._answered_at
        return [
            Statement(number, syntax)
            for number, cell in enumerate(self._cells, 1)
            if number >= self._answered_at[0]
            for syntax in code_in(cell)
        ]

    def _statement_at(self, step: Step) -> Statement:
        found = [one for one in self._statements if one.cell == step[0] and one.start <= step[:2]]
        return found[-1] if found else Statement(step[0], ast.Pass(lineno=step[1], col_offset=0))


def could_be_guessed(value: Any, state: State) -> bool:
    """Whether it is one of so few choices that a second try would be worth having."""
    if isinstance(value, bool | np.bool_) or _is_letters(value):
        return True
    is_small = isinstance(value, int | np.integer) and abs(int(value)) <= SMALL
    return state.is_literal and (is_small or isinstance(value, str))


def _is_letters(value: Any) -> bool:
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    if not (0 < len(items) <= SMALL and all(isinstance(item, str) for item in items)):
        return False
    return all(len(word) == 1 for item in items for word in re.findall(r"\w+", item[:100]))


def _is_literal(syntax: ast.stmt) -> bool:
    match syntax:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            number = value.operand if isinstance(value, ast.UnaryOp) else value
            return isinstance(number, ast.Constant)
    return False


def _only_shows(statement: Statement, functions: Collection[str]) -> bool:
    match statement.syntax:
        case ast.Expr(ast.Call(ast.Name(function))):
            return function in SHOWING or function in functions
        case ast.Expr(ast.Call()):
            return False
    return isinstance(statement.syntax, ast.Expr | ast.Assert)
