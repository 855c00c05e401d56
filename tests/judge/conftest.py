import pytest

from tests.sets import judge_for


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    with judge_for(tmp_path_factory.mktemp("set"), files={"data/train.csv": "1,2\n"}) as judge:
        yield judge
