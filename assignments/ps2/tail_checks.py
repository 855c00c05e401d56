"""What the tests of this set share."""

from grader.kit import Wrong, check_close, number


def check_value(answer, right, hint, name="your result"):
    value = number(answer, name)
    try:
        check_close(value, right)
    except Wrong as wrong:
        direction = "high" if value > right else "low"
        raise Wrong(f"{wrong} Yours is too {direction}. {hint}", wrong.wanted) from None


def some_delta(rng):
    return int(rng.integers(1, 21)) / 100
