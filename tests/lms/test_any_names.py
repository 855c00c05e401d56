"""A quick run of the fuzzer's targets."""

import pytest

from tests.fuzz import lms
from tests.fuzz.inputs import try_seeds


@pytest.mark.parametrize("target", lms.TARGETS)
def test_generated_names_tables_and_dates(target, tmp_path):
    try_seeds(target, range(150), tmp_path)
