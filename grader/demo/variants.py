"""The answers that the synthetic students choose from, read from the files in answers/."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

EXERCISES = ("stump_erm", "stump_erm_multi", "perceptron")


@dataclass(frozen=True)
class Variant:
    #: "right", "wrong", "slow", "endless", "missing" (a module) or "blank".
    kind: str
    name: str
    source: str


@cache
def variants(exercise: str) -> tuple[Variant, ...]:
    text = (Path(__file__).parent / "answers" / f"{exercise}.py").read_text(encoding="utf-8")
    sections = re.findall(r"^# %% (\w+): (.+?)\n(.*?)(?=^# %%|\Z)", text, re.M | re.S)
    return tuple(Variant(kind, name, source.strip()) for kind, name, source in sections)
