import random

import pytest

from grader.assignment import Slot
from grader.judge.places import Places
from grader.submission import Cell

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


def handout(questions):
    return [
        slot
        for n in range(questions)
        for slot in (
            Slot(Cell("markdown", f"## Question {n}\nWork out quantity{n}.")),
            Slot(Cell("code", STUB), answer=f"a{n}"),
            Slot(Cell("code", f"assert w == check{n}" * (n % 2)), checks=f"t{n}"),
            Slot(Cell("markdown", f"Explain step{n}.")),
            Slot(Cell("markdown", "YOUR ANSWER HERE"), answer=f"why{n}"),
        )
    ]


@pytest.mark.parametrize("seed", range(60))
def test_each_test_falls_between_its_answer_and_the_next(seed):
    rng, slots, cells = random.Random(seed), handout(6), []
    for slot in slots:
        cells += [Cell("code", rng.choice(["", "print(w)"]))] * (rng.random() < 0.2)
        if slot.answer:
            cells.append(Cell(slot.cell.kind, f"w = '{slot.answer}'"))
        elif not slot.checks or rng.random() < 0.6:
            cells.append(Cell(slot.cell.kind, slot.cell.source + rng.choice(["", "", " # ok"])))
    places = Places(slots, cells)
    for n in range(6):
        above = [cell.source for cell in cells[: places.of(f"t{n}") - 1] if cell.kind == "code"]
        assert [source for source in above if source.startswith("w =")][-1] == f"w = 'a{n}'"
    answers, flags = places.written({f"why{n}": 1 for n in range(6)})
    assert not flags
    for n, one in enumerate(answers):
        assert f"why{n}" in one.text and one.text.count("why") == 1


def test_an_untouched_answer_is_blank_and_one_in_a_new_cell_is_found():
    slots = handout(2)
    cells = [slot.cell for slot in slots]
    cells.insert(5, Cell("markdown", "Because."))
    answers, _ = Places(slots, cells).written({"why0": 1, "why1": 1, "a1": 1})
    assert [one.text for one in answers] == ["Because.", "", ""]
    assert [one.is_surely_blank for one in answers[:2]] == [False, True]


def test_a_written_answer_with_no_place_is_flagged():
    [answer], [flag] = Places(handout(1), [Cell("code", "w = 1")]).written({"why0": 1})
    assert answer.text is None and "why0" in flag.reason
