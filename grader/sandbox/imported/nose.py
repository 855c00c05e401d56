"""What `nose.tools` was, before Python outgrew it: unittest's checks, named in snake_case."""

import re
from typing import Any

OLD_NAMES = {"ok_": "assert_true", "eq_": "assert_equal"}


def __getattr__(name: str) -> Any:
    if name != "__all__" and not name.startswith("assert_") and name not in OLD_NAMES:
        raise AttributeError(name)
    import unittest

    case = unittest.TestCase()
    checks = {
        re.sub("[A-Z]", r"_\g<0>", method).lower(): getattr(case, method)
        for method in dir(case)
        if re.match("assert[A-Z]", method)
    }
    checks |= {f"{new}s": check for new, check in checks.items() if new.endswith("_equal")}
    checks |= {old: checks[new] for old, new in OLD_NAMES.items()}
    if name != "__all__" and name not in checks:
        raise AttributeError(name)
    return checks.get(name, list(checks))
