"""The tutorial, followed as a reader would."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

TUTORIAL = Path(__file__).parents[2] / "docs/authoring.md"


def test_the_tutorial(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    paragraph = printed = ""
    for token in MarkdownIt().parse(TUTORIAL.read_text(encoding="utf-8")):
        if token.type == "inline":
            paragraph = token.content
        elif token.info == "sh":
            for line in token.content.splitlines():
                done = subprocess.run(
                    line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
                )
                assert done.returncode == line.endswith("# fails"), done
                printed = done.stdout
        elif token.info == "text":
            assert token.content in printed
        elif token.type == "fence":
            name = re.search(r"(?:Add to|Write) `(.*)`:$", paragraph)[1]
            with open(tmp_path / name, "a", encoding="utf-8") as file:
                file.write(f"\n\n{token.content}")
    with open(tmp_path / "results/grades.csv", encoding="utf-8") as file:
        rows = [list(row.values())[:4] for row in csv.DictReader(file)]
    assert rows == [["untouched", "0", "10", "graded"], ["worked", "10", "10", "graded"]]
    assert "holds no answers" in (tmp_path / "results/untouched/report.html").read_text()
