"""Compares the attempts that count with each other, and with the set's own solutions."""

from grader.authoring.notebooks import Notebooks
from grader.course.gradebook import Gradebook, unmatched
from grader.course.runs import result_of
from grader.similarity import Pair, Work, similar_pairs


def similar(book: Gradebook, name: str, notebooks: Notebooks | None) -> list[Pair]:
    labels = {
        standing.history.counted.id: " and ".join(map(str, students))
        for students, standing in book.counted(name)
        if standing.history.counted and standing.history.counted.status
    }
    labels |= dict(
        unmatched().filter(problem_set=name).exclude(run=None).values_list("id", "label")
    )
    works = [Work(key, str(key), label, result_of(key, "").cells) for key, label in labels.items()]
    template, reference = (notebooks.handout, notebooks.worked) if notebooks else ([], [])
    return similar_pairs(works, template, reference, most=max(100, len(works)))
