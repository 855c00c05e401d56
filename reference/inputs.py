"""What the other modules assume of their arguments, checked in one place."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]


def as_points(points: ArrayLike, ndim: int) -> Floats:
    """m ≥ 1 finite points: shape (m,) on the line, or (m, p) with p ≥ 1."""
    points = np.asarray(points, dtype=float)
    if points.ndim != ndim or points.size == 0:
        shape = "(m,) with m ≥ 1" if ndim == 1 else "(m, p) with m, p ≥ 1"
        raise ValueError(f"The points must have shape {shape}, not {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError("The points must be finite, but hold NaN or an infinity.")
    return points


def as_sample(points: ArrayLike, labels: ArrayLike, ndim: int) -> tuple[Floats, Labels]:
    """Points, and a label of -1 or +1 for each."""
    points, labels = as_points(points, ndim), np.asarray(labels)
    if labels.shape != (len(points),):
        raise ValueError(f"The labels must have shape {(len(points),)}, not {labels.shape}.")
    if not ((labels == 1) | (labels == -1)).all():
        raise ValueError(f"The labels must be -1 or +1, not {np.unique(labels)}.")
    return points, labels.astype(np.int64)


def as_probabilities(values: ArrayLike, name: str) -> Floats:
    """A vector of numbers between 0 and 1."""
    values = np.asarray(values, dtype=float)
    if values.ndim != 1:
        raise ValueError(f"{name} must have shape (m,), not {values.shape}.")
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError(f"{name} must lie between 0 and 1, but is {values}.")
    return values


def as_count(value: int, name: str, least: int = 1) -> int:
    """A whole number of at least `least`, as a Python int, which cannot overflow."""
    if not least <= value < np.inf or value != int(value):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value}.")
    return int(value)


def as_delta(delta: float) -> float:
    """The probability with which a bound may fail."""
    if not 0 < delta < 1:
        raise ValueError(f"delta must lie strictly between 0 and 1, not {delta}.")
    return float(delta)


def as_positive(value: float, name: str) -> float:
    """A finite number above 0."""
    if not 0 < value < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value}.")
    return float(value)


def as_table(table: ArrayLike, name: str, entries: tuple[int, int]) -> Labels:
    """A row for each hypothesis and a column for each point, holding only the two `entries`."""
    table = np.asarray(table)
    if table.ndim != 2 or table.size == 0:
        raise ValueError(f"{name} must have shape (k, m) with k, m ≥ 1, not {table.shape}.")
    if not np.isin(table, entries).all():
        raise ValueError(f"The entries of {name} must be in {entries}, not {np.unique(table)}.")
    return table.astype(np.int64)


def as_vector(values: ArrayLike, name: str, length: int) -> Floats:
    """Exactly `length` finite numbers."""
    values = np.asarray(values, dtype=float)
    if values.shape != (length,):
        raise ValueError(f"{name} must have shape {(length,)}, not {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must be finite, but holds NaN or an infinity.")
    return values


def as_distribution(px: ArrayLike, eta: ArrayLike) -> tuple[Floats, Floats]:
    """px[i] = P(x = i) and eta[i] = P(y = 1 | x = i), on a finite domain."""
    px, eta = as_probabilities(px, "px"), as_probabilities(eta, "eta")
    if px.shape != eta.shape:
        raise ValueError(f"px and eta must have the same length, not {len(px)} and {len(eta)}.")
    if not np.isclose(px.sum(), 1):
        raise ValueError(f"px must sum to 1, not {px.sum()}.")
    return px, eta


def as_index(value: int, name: str, length: int) -> int:
    """A position among `length` things, counted from 0."""
    if value not in range(length):
        raise ValueError(f"{name} must be a whole number from 0 to {length - 1}, not {value}.")
    return int(value)
