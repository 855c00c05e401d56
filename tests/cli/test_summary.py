from grader.cli.summary import summarise
from grader.result import Grade
from grader.submission import Flag, FlagCode


def test_reviews_with_one_cause_are_listed_together_however_they_are_worded():
    def grade(name, module):
        flag = Flag(f"{name} needs {module}.", "Install it.", FlagCode.MISSING_MODULE, module)
        return Grade(name, "review", 0, 1, {"total": 0}, [flag])

    grades = [grade("a", "torch"), grade("b", "jax"), grade("c", "torch")]
    assert summarise("Sums", grades, {"total": 1}, None, 0).partition("Needs a look\n")[2] == (
        "  a, c (review)\n    As in a: a needs torch.\n    Fix: Install it.\n"
        "  b (review)\n    b needs jax.\n    Fix: Install it."
    )
