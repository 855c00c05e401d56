from contextlib import ExitStack
from dataclasses import replace

import pytest

from grader.assignment import load_assignment
from grader.judge import Judge
from grader.submission import Cell, Submission


class Marker:
    """Grades through the real sandbox, keeping one judge for each problem set and seed."""

    def __init__(self, stack):
        self.stack, self.judges = stack, {}

    def grade(self, problem_set, seed, *sources):
        """The exercises by name, once the model solutions are overridden by `sources`."""
        assignment = load_assignment(problem_set)
        if (problem_set, seed) not in self.judges:
            limits = replace(assignment.limits, cell_seconds=2)  # less waiting for endless answers
            judge = Judge(replace(assignment, seed=seed, limits=limits))
            self.judges[problem_set, seed] = self.stack.enter_context(judge)
        model = assignment.solutions
        cells = [*model.cells, *(Cell("code", source) for source in sources)]
        result = self.judges[problem_set, seed].grade(Submission("student-001", cells, model.files))
        assert result.status == "graded", result.flags
        return {exercise.name: exercise for exercise in result.exercises}

    def accepts(self, problem_set, seed, *sources):
        exercises = self.grade(problem_set, seed, *sources).values()
        assert exercises
        assert [check for one in exercises for check in one.checks if check.failure] == []

    def penalises(self, problem_set, seed, source, exercise):
        """The one exercise that loses points."""
        exercises = self.grade(problem_set, seed, source)
        assert [name for name, one in exercises.items() if one.score < one.max_score] == [exercise]
        return exercises[exercise]

    def explains(self, problem_set, seed, source, exercise, hint):
        marked = self.penalises(problem_set, seed, source, exercise)
        told = [f"{c.title} {c.failure.message}" for c in marked.checks if c.failure and c.points]
        assert any(hint in text for text in told), told
        return marked


@pytest.fixture(scope="module")
def marker():
    with ExitStack() as stack:
        yield Marker(stack)


@pytest.fixture(params=["", "another seed"], ids=["default seed", "another seed"])
def seed(request):
    return request.param
