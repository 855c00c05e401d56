"""Linear regression. The parameters theta predict theta[0] + theta[1:] @ x: intercept first."""

import numpy as np
from numpy.typing import ArrayLike

from reference.inputs import Floats, as_count, as_points, as_positive, as_vector


def least_squares(X: ArrayLike, y: ArrayLike) -> Floats:
    """A theta of length p + 1, intercept first, with the least mean squared error on the sample.

    If several have, any of them will do.

    Method: project y onto the columns of A = [1, X]. The normal equations AᵀA theta = Aᵀy always
    have a solution, but AᵀA need not have an inverse, so this uses the singular values of A.

    Cost: O(m p min(m, p)).

    >>> least_squares([[0], [1], [2]], [1, 4, 4]).round(6)
    array([1.5, 1.5])
    """
    return _closest_combination(_with_intercept(X), y)


def poly_fit(x: ArrayLike, y: ArrayLike, M: int) -> Floats:
    """The M + 1 coefficients, constant first, of a least-squares polynomial of degree at most M.

    If several fit equally well, any of them will do.

    Method: a polynomial is linear in its coefficients, so this is least squares on 1, x, ..., x^M.

    Cost: O(m M min(m, M)), and O(m) for M = 0.

    >>> poly_fit([0, 1, 2, 3], [1, 6, 17, 34], 2).round(6)
    array([1., 2., 3.])
    """
    x, M = as_points(x, ndim=1), as_count(M, "M", least=0)
    return _closest_combination(np.vander(x, M + 1, increasing=True), y)


def ridge(X: ArrayLike, y: ArrayLike, lam: float) -> Floats:
    """The theta of length p + 1, intercept first, that minimises MSE + lam·‖theta‖², for lam > 0.

    MSE is the mean squared error on the sample. The penalty includes the intercept.

    Method: with A = [1, X], the gradient vanishes where (AᵀA + m·lam·I) theta = Aᵀy. Those are the
    normal equations of A with the rows √(m·lam)·I added and 0 as their targets, a form that stays
    accurate for tiny lam. The penalty shrinks theta; it does not make it sparse.

    Cost: O((m + p) p²).

    >>> ridge([[-1], [1]], [1, 5], 1).round(6)
    array([1.5, 1. ])
    """
    A, lam = _with_intercept(X), as_positive(lam, "lam")
    m, n = A.shape
    y = as_vector(y, "y", m)
    penalty = np.sqrt(m * lam) * np.eye(n)
    return _closest_combination(np.vstack([A, penalty]), np.append(y, np.zeros(n)))


def gaussian_nll(theta: ArrayLike, X: ArrayLike, y: ArrayLike, sigma: float) -> float:
    """The negative log-likelihood of the whole sample, constants included.

    The y[i] are independent and normal, with mean theta[0] + theta[1:] @ X[i] and standard
    deviation sigma.

    Method: (m/2) ln(2π sigma²) + Σ residual² / (2 sigma²). The logarithm is taken on paper, as the
    densities and their product underflow. Only the sum depends on theta, so least squares
    maximises the likelihood.

    Cost: O(m p).

    >>> round(gaussian_nll([0, 1], [[1], [2]], [1, 4], 1), 4)
    3.8379
    """
    A, sigma = _with_intercept(X), as_positive(sigma, "sigma")
    m, n = A.shape
    z = (as_vector(y, "y", m) - A @ as_vector(theta, "theta", n)) / sigma
    return float(m * np.log(np.sqrt(2 * np.pi) * sigma) + z @ z / 2)


def _with_intercept(X: ArrayLike) -> Floats:
    X = as_points(X, ndim=2)
    return np.column_stack([np.ones(len(X)), X])


def _closest_combination(A: Floats, y: ArrayLike) -> Floats:
    """A theta that minimises ‖A theta - y‖."""
    # lstsq takes what is tiny beside the largest column for noise, so give them all one size.
    scale = np.where(A.any(axis=0), abs(A).max(axis=0), 1)
    theta: Floats = np.linalg.lstsq(A / scale, as_vector(y, "y", len(A)), rcond=None)[0] / scale
    return theta
