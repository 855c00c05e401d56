"""The two notebooks of a set: the students' handout, and the worked one."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from grader.assignment import SOLUTIONS, Assignment
from grader.authoring.library import Definition, Library
from grader.authoring.problem import Section, read_problem
from grader.authoring.stubs import stub_for
from grader.authoring.versions import versions_note
from grader.errors import UserError, did_you_mean
from grader.judge import Judge
from grader.judge.markers import refuse
from grader.judge.written import PLACEHOLDER
from grader.result import Exercise, total
from grader.submission import Cell, Submission
from grader.syntax import names_in

TEAM = "**Handed in by:** *write here whose work this is*"
WORKED = "**Worked solutions.**"
ADVICE = (
    "Keep the names of the answers and the lines that start with “Answer”; add any cells you like. "
    "The checks in this notebook earn no points, and the tests that do try more cases."
)
DATA_ADVICE = " Keep the `data` folder beside this notebook; in Colab, upload it under Files."


class Check(Cell):
    """A code cell that uses an answer, and so may fail until the student has written it."""


@dataclass
class Notebooks:
    handout: list[Cell] = field(default_factory=list)
    worked: list[Cell] = field(default_factory=list)
    #: For each exercise, the names that a student defines, and the solution's code for them.
    answers: dict[str, list[str]] = field(default_factory=dict)
    definitions: dict[str, list[Definition]] = field(default_factory=dict)
    #: Of each exercise, written parts included.
    points: dict[str, float] = field(default_factory=dict)

    @property
    def all_answers(self) -> set[str]:
        return {name for names in self.answers.values() for name in names}

    def add(self, *cells: Cell) -> None:
        self.handout += cells
        self.worked += cells


def build_notebooks(judge: Judge, solutions: Submission, solved: list[Exercise]) -> Notebooks:
    assignment, library, notebooks = judge.assignment, Library(solutions.files), Notebooks()
    everything = {case.exercise: None for case in judge.suite.declared} | assignment.exercises
    in_use = [name for name in everything if assignment.use_of(name) != "dropped"]
    for name in in_use:
        points = [judge.max_scores.get(name, 0), assignment.written.get(name, 0)]
        notebooks.points[name] = total(points)
    if assignment.has_placed_test_files:  # which is laid out already
        notebooks.answers = {exercise.name: exercise.answers for exercise in solved}
        notebooks.handout.append(Cell("markdown", versions_note(assignment, solutions.cells)))
        for slot in assignment.slots:
            notebooks.handout.append(Check("code", slot.cell.source) if slot.checks else slot.cell)
        notebooks.worked = [Cell("markdown", WORKED), *solutions.cells]
        return notebooks
    for exercise in solved:
        name = exercise.name
        notebooks.answers[name] = sorted(exercise.answers, key=lambda answer: answer != name)
        notebooks.definitions[name] = library.needed_for(notebooks.answers[name])
    sections = read_problem(assignment.folder, everything)
    _match_up(sections, everything, judge)
    notebooks.add(*_opening(assignment, total(list(notebooks.points.values()))))
    notebooks.worked[0] = Cell("markdown", f"# {assignment.title}\n\n{WORKED}")
    notebooks.worked.remove(Cell("markdown", TEAM))
    builder = _Builder(judge, library, notebooks)
    for section in sections:
        if section.exercise is not None and section.exercise not in in_use:
            continue
        if section.exercise is None or not section.heading:
            notebooks.add(*map(builder.as_check, section.cells))
        else:
            builder.add_exercise(section.exercise, section)
    note = versions_note(assignment, [*notebooks.handout, *notebooks.worked])
    notebooks.handout[0] = Cell("markdown", f"{notebooks.handout[0].source}\n\n{note}")
    return notebooks


def _match_up(sections: list[Section], exercises: Collection[str], judge: Judge) -> None:
    """Each exercise has a heading, and each heading an exercise. If not, say which is misspelt."""
    places = {one.exercise: one.place for one in sections if one.exercise and one.heading}
    lacking = [n for n in exercises if n not in places and judge.assignment.use_of(n) != "dropped"]
    for case in judge.suite.declared:
        # A name that no test asks the notebook for is likelier to be the slip than the heading.
        is_suspect = case.exercise in lacking and case.exercise not in judge.suite.names
        if is_suspect and (hint := did_you_mean(case.exercise, places, likeness=0.75)):
            refuse(case.item, f"the text has no exercise `{case.exercise}`.{hint}", case.exercise)
    for name, place in places.items():
        if name not in exercises:
            hint = did_you_mean(name, exercises, likeness=0.6)
            advice = hint or " Give it tests or a rubric, or take the braces away."
            raise UserError(f"{place}: there is no exercise `{name}`.{advice}")
    if lacking:
        raise UserError(
            f"The problem text in {judge.assignment.folder} has no section for `{lacking[0]}`. "
            f"Add a heading such as: ## Its title {{#{lacking[0]}}}"
        )


def _opening(assignment: Assignment, points: float) -> list[Cell]:
    advice = ADVICE + DATA_ADVICE * bool(assignment.data)
    return [
        Cell("markdown", f"# {assignment.title}\n\n{_points(points)} in all. {advice}"),
        Cell("markdown", TEAM),
        *[Cell("code", assignment.setup.strip())] * bool(assignment.setup.strip()),
    ]


def _points(points: float) -> str:
    return f"{points:g} point{'s' * (points != 1)}"


class _Builder:
    def __init__(self, judge: Judge, library: Library, notebooks: Notebooks) -> None:
        self._judge, self._library, self._notebooks = judge, library, notebooks
        self._stubbed: set[str] = set()
        self._written_out: set[Definition] = set()
        self._imports = set(judge.assignment.setup.splitlines())
        self._homes: dict[str, str] = {}

    def add_exercise(self, name: str, section: Section) -> None:
        assignment, notebooks = self._judge.assignment, self._notebooks
        is_practice = assignment.use_of(name) == "practice"
        worth = "practice, no points" if is_practice else _points(notebooks.points[name])
        cells = [Cell("markdown", f"{section.heading} ({worth})"), *section.cells]
        if len(cells) > 1 and cells[1].kind == "markdown":
            cells[:2] = [Cell("markdown", f"{cells[0].source}\n\n{cells[1].source}")]
        answers = notebooks.answers.get(name, [])
        first_use = next((n for n, cell in enumerate(cells) if _uses(cell, answers)), len(cells))
        notebooks.add(*map(self.as_check, cells[:first_use]))
        self._add_answers(name)
        notebooks.add(*map(self.as_check, cells[first_use:]))
        if (settings := assignment.exercises.get(name)) and settings.is_written:
            marker = f"**Answer ({name}):**\n\n"
            steps = [f"- {step} ({_points(points)})" for step, points in settings.rubric.items()]
            rubric = ["", "*Points are given for:*", "", *steps] if steps else []
            model = "\n".join([settings.answer.strip(), *rubric])
            notebooks.handout.append(Cell("markdown", marker + PLACEHOLDER))
            notebooks.worked.append(Cell("markdown", marker + model))

    def as_check(self, cell: Cell) -> Cell:
        return Check(cell.kind, cell.source) if _uses(cell, list(self._stubbed)) else cell

    def _add_answers(self, exercise: str) -> None:
        for name in self._notebooks.answers.get(exercise, []):
            if name in self._stubbed:
                continue
            self._stubbed.add(name)
            if not (definition := self._library.find(name)):
                raise UserError(f"Define `{name}` in {SOLUTIONS}, or import it there by its name.")
            stub = stub_for(name, definition, name in self._judge.suite.functions)
            self._notebooks.handout.append(Cell("code", self._with_needs(stub, definition.file)))
            if source := self._source_for(name):
                self._notebooks.worked.append(Cell("code", source))

    def _with_needs(self, stub: str, file: str) -> str:
        """With the imports and constants that its signature names, as in `tol=TOLERANCE`."""
        answers = self._notebooks.all_answers
        found = [
            self._library.find(name, file)
            for name in sorted(names_in(stub).read)
            if name not in answers
        ]
        lines = {one.source for one in found if one and (one.is_import or one.is_constant)}
        lines -= set(self._judge.assignment.setup.splitlines())
        return "\n\n\n".join(filter(None, ["\n".join(sorted(lines)), stub]))

    def _source_for(self, name: str) -> str:
        """The solution, with whatever it needs that no earlier cell has defined."""
        new = [one for one in self._library.needed_for([name]) if one not in self._written_out]
        self._written_out.update(new)
        imports = {one.source for one in new if one.is_import and not one.origin} - self._imports
        self._imports |= imports
        code = [one for one in new if one.origin or not one.is_import]
        for one in code:
            for bound in one.binds:
                if self._homes.setdefault(bound, one.file) != one.file:
                    raise UserError(
                        f"{self._homes[bound]} and {one.file} both define `{bound}`, which one "
                        "worked notebook cannot hold. Rename one of them."
                    )
        parts = [
            "\n".join(sorted(imports, key=lambda line: ("__future__" not in line, line))),
            *(one.source for one in code),
        ]
        return "\n\n\n".join(filter(None, parts))


def _uses(cell: Cell, names: list[str]) -> bool:
    return cell.kind == "code" and not set(re.findall(r"\w+", cell.source)).isdisjoint(names)
