"""Generated values and assertions get the same verdict in a real kernel and from the judge."""

import random

import pytest

from grader.judge import Judge
from tests.judge.test_cells import answered, exercise, graded, write_problem
from tests.kernels import jupyter
from tests.sets import failures, scores

OPENING = """\
import collections, datetime, decimal, fractions, re
import numpy as np, pandas as pd, scipy.sparse, sympy
x = sympy.Symbol('x', positive=True)
days = pd.date_range('2027-01-04', periods=3)"""
#: Each K is a drawn number.
COLUMNS = [
    "[K, K, 0.5]",
    "['a' * K, None, 'é']",
    "np.array(['a', K, (K,)], object)",
    "pd.array([K, None, K], 'Int16')",
    "pd.array([K > 2, None, True], 'boolean')",
    "pd.array([K / 2, None, 1], 'Float32')",
    "pd.array(['b' * K, None, ''], 'string')",
    "pd.Categorical(['u', 'v', 'u'], ['v', 'w' * K, 'u'], ordered=K > 2)",
    "pd.cut([1, K, 9], [0, K, 10])",
    "pd.qcut([0, K, 9], 2)",
    "pd.cut(days, K)",
    "pd.interval_range(K, K + 9, 3)",
    "days + pd.Timedelta(days=K)",
    "days.tz_localize('Europe/Berlin').as_unit('s') + pd.Timedelta(hours=K)",
    "days.tz_localize(datetime.timezone(datetime.timedelta(hours=K)))",
    "pd.period_range('2027-0K', periods=3, freq='M')",
    "pd.timedelta_range('K days', periods=3, freq='Kh')",
    "pd.arrays.SparseArray([0, K, 0])",
]
TABLES = [
    "pd.Series(C, name=K)",
    "pd.Series([1, 2, 3], pd.Index(C, name='i', tupleize_cols=False))",
    "pd.DataFrame({'a': C, 'b': C})",
    "pd.DataFrame({'a': C, 'b': [K, 1, 1], 'c': ['p', 'q', 'p']}).set_index(['b', 'c'])",
    "pd.DataFrame({'a': C})[:K]",
]
TABLE_CHECKS = [
    "assert v.equals(W)",
    "assert repr(v) == repr(W) and str(v.dtypes) == str((W).dtypes)",
    "pd.testing.assert_frame_equal(pd.DataFrame(v), pd.DataFrame(W))",
    "assert repr(v.to_dict()) == repr((W).to_dict()) and repr(v.index) == repr((W).index)",
]
VALUES = [
    "[K, {'k': (K, {K})}]",
    "np.arange(K, dtype='uint8').reshape(1, -1)",
    "np.float32(K) / 3",
    "np.dtype('U' + str(K))",
    "fractions.Fraction(K, 3), decimal.Decimal(K), K + 1j",
    "collections.Counter('ab' * K), collections.deque([K]), collections.defaultdict(list, a=[K])",
    "datetime.time(K), datetime.date(2027, 1, K), datetime.timedelta(K)",
    "days[0] + pd.Timedelta(nanoseconds=K), days[K % 3].to_period('D'), pd.NaT, pd.NA",
    "pd.Interval(0, K), pd.offsets.Day(K), pd.CategoricalDtype([K]), pd.Int8Dtype()",
    "re.compile('a{K}', re.I)",
    "scipy.sparse.eye_array(K, format='csc')",
    "sympy.sqrt(K) * sympy.exp(-x / K) + sympy.pi + sympy.Float(K) / 7",
    "sympy.Matrix([[x, K], [sympy.oo, sympy.Rational(K, 7)]])",
    "sympy.Piecewise((x, x < K), (sympy.Max(x, 9), True)), sympy.Eq(x, K), sympy.Poly(x**K, x)",
    "sympy.Integral(sympy.Function('f')(x), (x, 0, K)), sympy.Interval.open(0, K)",
    "sympy.FiniteSet(K, x), sympy.Derivative(x**K, x), sympy.factorial(x + K), sympy.Abs(x - K)",
]
VALUE_CHECKS = ["assert repr(v) == repr((W)) and type(v) is type((W))"]


def filled(template, draws):
    return "".join(str(draws.randint(1, 4)) if char == "K" else char for char in template)


def questions(draws):
    """Each is a test, its solution, and an answer that may or may not be equal."""
    tables = [
        draws.choice(TABLES).replace("(C", f"({column}").replace(" C", f" {column}")
        for column in COLUMNS * 2
    ]
    for template in *tables, *VALUES:
        right = filled(template, draws)
        check = draws.choice(VALUE_CHECKS if template in VALUES else TABLE_CHECKS)
        yield check.replace("W", right), f"v = {right}", f"v = {filled(template, draws)}"


@pytest.mark.parametrize("seed", [0])
def test_the_verdicts_agree(tmp_path, seed):
    drawn = {f"q{n}": one for n, one in enumerate(questions(random.Random(seed)))}
    cells = [cell for name, one in drawn.items() for cell in exercise(name, one[0], one[1])]
    answers = {name: one[2] for name, one in drawn.items()}
    (tmp_path / "jupyter").mkdir()
    with jupyter(tmp_path / "jupyter") as kernel:
        run = kernel.run(OPENING, *(f"{one[2]}\n{one[0]}" for one in drawn.values()))
    there = [all(out.output_type != "error" for out in cell.outputs) for cell in run.cells[1:]]
    with Judge(write_problem(tmp_path, OPENING, *cells)) as judge:
        judge.prove()
        result = graded(judge, answered(judge, **answers))
    assert scores(result) == dict(zip(drawn, there, strict=True))
    assert result.flags == [] and 2 < sum(there) < len(there)


def test_a_failure_shows_the_rows_that_differ(tmp_path):
    wanted = "pd.DataFrame({'n': range(1000), 'half': np.arange(1000) / 2})"
    tests = {"by_equals": "assert t.equals(W)", "by_pandas": "pd.testing.assert_frame_equal(t, W)"}
    cells = [
        cell
        for name, test in tests.items()
        for cell in exercise(name, test.replace("W", wanted), f"t = {wanted}")
    ]
    with Judge(write_problem(tmp_path, OPENING, *cells)) as judge:
        judge.prove()
        for change, message, returned, right in (
            ("t.loc[[500, 700], 'half'] = -1", "2 of 1,000 rows differ", "700    -1", "700   350"),
            ("t = t[1:]", "There are 999 rows, and should be 1,000", "999", "999"),
            ("t['n'] = t.n.astype(float)", "not their types", "n: float64", "n: int64"),
            ("t.columns = ['n', 'h']", "The columns differ", "'h'", "'half'"),
        ):
            answers = dict.fromkeys(tests, f"t = {wanted}\n{change}")
            first, second = failures(graded(judge, answered(judge, **answers)))
            for failure in first, second:
                assert message in failure.message
                assert returned in failure.returned and right in failure.wanted


def test_a_table_over_the_usual_limit_crosses_if_the_solution_is_as_large(tmp_path):
    words = "pd.Series(['x', 'y']).repeat(2_500_000).values"
    table = f"pd.DataFrame(dict(a=np.arange(5_000_000), b=0.5, c={words}))"
    cells = [
        *exercise(
            "large",
            "assert t.a.sum() == 12_499_997_500_000 and t.c.iloc[-1] == 'y'",
            f"t = {table}",
        ),
        *exercise("small", "assert len(s) > 1", "s = np.zeros(2)"),
    ]
    with Judge(write_problem(tmp_path, "import numpy as np, pandas as pd", *cells)) as judge:
        judge.prove()
        result = graded(judge, answered(judge, small="s = np.zeros(10**7)"))
    assert (scores(result), result.status) == ({"large": 1, "small": 0}, "review")
