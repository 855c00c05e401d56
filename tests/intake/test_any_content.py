"""A quick run of the fuzzer's targets."""

import pytest

from tests.fuzz import intake
from tests.fuzz.inputs import try_seeds


@pytest.mark.parametrize("target", intake.TARGETS)
def test_generated_files(target, tmp_path):
    try_seeds(target, range(400 if target is intake.damaged_files else 150), tmp_path)
