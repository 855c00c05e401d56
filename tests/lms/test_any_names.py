"""Whatever a download's entries are called, none is lost and nothing raises."""

import random

import pytest

from grader.intake import contents
from grader.lms.downloads import find_hand_ins
from grader.lms.matching import match
from tests import lms_files

PARTS = [
    *("_", "_", "/", "-1", " ", "LATE", "anon", "Q5001", "5001", "401", "0", "9" * 30, "٣"),
    *("Student 001", "001student", "Voß", "\u202e", "\n", "x" * 300, "Team 1", "Participant"),
    *("_assignsubmission_file", "_assignsubmission_onlinetext_", "text.html", "link.html"),
]


@pytest.mark.parametrize("seed", range(3))
def test_any_names(tmp_path, seed):
    rng, people = random.Random(seed), lms_files.students(3)
    for number in range(150):
        names = ["".join(rng.choices(PARTS, k=rng.randint(1, 7))) + "_hw.ipynb" for _ in range(4)]
        entries = {name: f"{n}".encode() for n, name in enumerate(names)}
        (path := tmp_path / f"{number}.zip").write_bytes(lms_files.as_zip(entries))
        hand_ins = find_hand_ins([path])
        kept = [body for one in hand_ins for _, body in contents(one.source)[0]]
        assert sorted(kept) in (sorted(entries.values()), [path.read_bytes()]), names
        assert len({one.source.name for one in hand_ins}) == len(hand_ins)
        for one in match(hand_ins, None, people):
            assert one.students or one.problem
