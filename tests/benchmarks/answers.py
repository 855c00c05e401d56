"""The race's problem set: four exercises, and the ways in which students answer them.

In a body, `$word` stands for a variable that each student names in their own way.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    name: str
    parameters: str
    text: str
    right: tuple[str, ...]
    #: Each wrong body with the points, of 2, that it deserves.
    wrong: tuple[tuple[str, int], ...]
    #: Arguments with which a student tries the function; `$numbers` is a list of four.
    trial: str


NAMES = {
    "best": ("best", "winner", "champion", "best_so_far", "result", "answer", "chosen"),
    "cut": ("t", "cut", "thr", "theta", "threshold", "split", "c"),
    "sign": ("s", "sign", "sgn", "side", "direction", "polarity"),
    "errors": ("err", "errors", "mistakes", "loss", "n_wrong", "cost", "misses"),
    "total": ("total", "risk", "acc", "R", "out", "value", "L_star"),
    "i": ("i", "j", "k", "n", "idx", "index"),
    "w": ("w", "weights", "coef", "normal", "w_vec", "beta"),
    "b": ("b", "bias", "offset", "intercept", "b0"),
    "updates": ("updates", "count", "steps", "n_updates", "T", "rounds"),
    "inside": ("pos", "positives", "inside", "P", "X_pos", "plus", "points"),
    "low": ("low", "lo", "lower", "mins", "left", "a"),
    "high": ("high", "hi", "upper", "maxs", "right", "z"),
}

UNFINISHED = (
    "# YOUR CODE HERE\nraise NotImplementedError()",
    "# TODO: come back to this\npass",
    "$best = None\nreturn $total",
    "for $i in range(10)\n    $best = $i",
)

BAYES_RISK = Problem(
    "bayes_risk",
    "px, eta",
    r"Point $i$ has probability $p_i$ and $\eta_i = P(y = 1 \mid x_i)$. Return the Bayes risk "
    r"$$L^* = \sum_i p_i \min(\eta_i, 1 - \eta_i).$$",
    right=(
        """
        $errors = np.minimum(eta, 1 - eta)
        $total = np.sum(px * $errors)
        return $total
        """,
        """
        $total = 0.0
        for $i in range(len(px)):
            $errors = min(eta[$i], 1 - eta[$i])
            $total += px[$i] * $errors
        return $total
        """,
        """
        # the Bayes classifier predicts 1 where eta is above one half
        $errors = np.where(eta > 0.5, 1 - eta, eta)
        $total = px @ $errors
        return float($total)
        """,
    ),
    wrong=(
        ("$errors = np.minimum(eta, 1 - eta)\n$total = $errors.mean()\nreturn $total", 1),
        ("$errors = np.maximum(eta, 1 - eta)\n$total = px @ $errors\nreturn $total", 0),
        ("$errors = px @ eta\n$total = min($errors, 1 - $errors)\nreturn $total", 0),
    ),
    trial="np.array([0.1, 0.2, 0.3, 0.4]), np.array($numbers)",
)

STUMP_ERM = Problem(
    "stump_erm",
    "x, y",
    r"A stump predicts $s \in \{-1, +1\}$ if $x \le t$, and $-s$ otherwise. Return "
    r"`(threshold, sign)` of a stump with the least empirical risk "
    r"$L_S(h) = \frac{1}{m} \sum_{i=1}^m [h(x_i) \ne y_i]$.",
    right=(
        """
        $best = (len(x) + 1, None, None)
        for $cut in np.unique(x):
            for $sign in (1, -1):
                $errors = np.sum(np.where(x <= $cut, $sign, -$sign) != y)
                if $errors < $best[0]:
                    $best = ($errors, $cut, $sign)
        return $best[1], $best[2]
        """,
        """
        def $errors(stump):
            $cut, $sign = stump
            return sum(($sign if xi <= $cut else -$sign) != yi for xi, yi in zip(x, y))

        stumps = [($cut, $sign) for $cut in sorted(x) for $sign in (-1, 1)]
        return min(stumps, key=$errors)
        """,
        """
        # one row of predictions for each candidate threshold
        $errors = (np.where(x[None, :] <= x[:, None], 1, -1) != y).sum(axis=1)
        if $errors.min() <= len(x) - $errors.max():
            $cut, $sign = x[$errors.argmin()], 1
        else:
            $cut, $sign = x[$errors.argmax()], -1
        return $cut, $sign
        """,
    ),
    wrong=(
        (
            """
            $errors = [np.sum(np.where(x <= $cut, 1, -1) != y) for $cut in x]
            $best = int(np.argmin($errors))
            return x[$best], 1
            """,
            1,
        ),
        (
            """
            $cut = np.median(x)
            $sign = 1 if y[x <= $cut].sum() >= 0 else -1
            return $cut, $sign
            """,
            0,
        ),
    ),
    trial="np.array($numbers), np.array([1, -1, 1, -1])",
)

PERCEPTRON = Problem(
    "perceptron",
    "X, y",
    r"Start from $w = 0$, $b = 0$. While some point has $y_i (\langle w, x_i \rangle + b) \le 0$, "
    r"add $y_i x_i$ to $w$ and $y_i$ to $b$. Return `(w, b, updates)`. The data is separable.",
    right=(
        """
        $w, $b, $updates = np.zeros(X.shape[1]), 0.0, 0
        while True:
            $errors = np.flatnonzero(y * (X @ $w + $b) <= 0)
            if len($errors) == 0:
                return $w, $b, $updates
            $i = $errors[0]
            $w = $w + y[$i] * X[$i]
            $b += y[$i]
            $updates += 1
        """,
        """
        $w = np.zeros(X.shape[1])
        $b = 0
        $updates = 0
        done = False
        while not done:
            done = True
            for $i in range(len(y)):
                if y[$i] * (np.dot($w, X[$i]) + $b) <= 0:
                    $w += y[$i] * X[$i]
                    $b += y[$i]
                    $updates += 1
                    done = False
        return $w, $b, $updates
        """,
        """
        # fold the bias into the weights
        Z = np.hstack([X, np.ones((len(X), 1))]) * y[:, None]
        $w, $updates = np.zeros(Z.shape[1]), 0
        while (Z @ $w).min() <= 0:
            $i = np.argmin(Z @ $w)
            $w += Z[$i]
            $updates += 1
        return $w[:-1], $w[-1], $updates
        """,
    ),
    wrong=(
        (
            """
            $w, $updates = np.zeros(X.shape[1]), 0
            for epoch in range(50):
                for $i in range(len(y)):
                    if y[$i] * (X[$i] @ $w) <= 0:
                        $w += y[$i] * X[$i]
                        $updates += 1
            return $w, 0.0, $updates
            """,
            1,
        ),
        (
            """
            $w, $b, $updates = np.zeros(X.shape[1]), 0.0, 0
            while np.any(y * (X @ $w + $b) < 0):
                $i = np.argmin(y * (X @ $w + $b))
                $w, $b, $updates = $w + y[$i] * X[$i], $b + y[$i], $updates + 1
            return $w, $b, $updates
            """,
            0,
        ),
    ),
    trial="np.array([$numbers]).T * [[1], [-1], [1], [-1]], np.array([1, -1, 1, -1])",
)

TIGHTEST_BOX = Problem(
    "tightest_box",
    "X, y",
    r"Return `(low, high)` of the smallest box $\prod_{j=1}^p [a_j, b_j]$ that holds every "
    r"positive point. If there is none, return an empty box: $a_j > b_j$ for some $j$.",
    right=(
        """
        $inside = X[y == 1]
        if len($inside) == 0:
            return np.ones(X.shape[1]), np.zeros(X.shape[1])
        $low, $high = $inside.min(axis=0), $inside.max(axis=0)
        return $low, $high
        """,
        """
        $low = np.full(X.shape[1], np.inf)
        $high = np.full(X.shape[1], -np.inf)
        for $i in range(len(X)):
            if y[$i] == 1:
                $low = np.minimum($low, X[$i])
                $high = np.maximum($high, X[$i])
        return $low, $high
        """,
        """
        $inside = X[y > 0]
        $low = [min(column, default=np.inf) for column in $inside.T]
        $high = [max(column, default=-np.inf) for column in $inside.T]
        return np.array($low), np.array($high)
        """,
    ),
    wrong=(
        (
            """
            $inside = X[y == 1]
            $low, $high = $inside.min(axis=0), $inside.max(axis=0)
            return $low, $high
            """,
            1,
        ),
        (
            """
            $inside = X[y != 0]
            $low, $high = $inside.min(axis=0), $inside.max(axis=0)
            return $low, $high
            """,
            0,
        ),
    ),
    trial="np.array($numbers).reshape(2, 2), np.array([1, 1])",
)

PROBLEMS = (BAYES_RISK, STUMP_ERM, PERCEPTRON, TIGHTEST_BOX)
