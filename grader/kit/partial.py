"""Tests that can earn a part of their points."""

import math
from typing import Any

import numpy as np

from grader.kit.values import number
from grader.kit.wrong import Wrong


class PartlyRight(Wrong):
    """Ends a test, which earns this share of its points."""

    def __init__(self, message: str, share: float) -> None:
        super().__init__(message)
        self.share = share


def credit(points: Any, out_of: float) -> None:
    """If `points` is a number below `out_of`, the test earns that share, or nothing."""
    is_number = type(points) in (int, float) or isinstance(points, np.integer | np.floating)
    if is_number and not points >= out_of and not math.isclose(max(points, 0), out_of):
        earned = float(points) if points > 0 else 0.0
        message = f"This check gives your answer {earned:g} of {out_of:g} points."
        raise PartlyRight(message, earned / out_of)


def sliding_credit(value: Any, zero_at: float, full_at: float) -> None:
    """The share of the points rises evenly between two values. For an error, it is a fall."""
    if zero_at == full_at:
        raise ValueError(f"zero_at and full_at must differ, but both are {zero_at}.")
    score = number(value, "your score")
    share = round((score - zero_at) / (full_at - zero_at), 9)
    if share < 1:
        message = (
            f"Your score is {score:.4g}. Points start at {zero_at:g}, and are full at {full_at:g}."
        )
        raise PartlyRight(message, max(share, 0))
