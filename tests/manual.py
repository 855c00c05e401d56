"""Follows a page of the manual as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

DOCS = Path(__file__).parents[1] / "docs"


def follow(page, folder):
    """Runs its commands, and adds each other block to the file named above it. Gives the output."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    paragraph, printed = "", {}
    for token in MarkdownIt().parse((DOCS / page).read_text(encoding="utf-8")):
        if token.type == "inline":
            paragraph = token.content
        elif token.info == "sh":
            for line in token.content.splitlines():
                done = subprocess.run(
                    line, shell=True, cwd=folder, env=environment, capture_output=True, text=True
                )
                assert done.returncode == line.endswith("# fails"), done
                printed[line] = last = done.stdout
                folder = folder / line[3:] if line.startswith("cd ") else folder
        elif token.info == "text":
            assert token.content in last
        elif token.type == "fence":
            name = re.search(r"`([^`]*)`:$", paragraph)[1]
            with open(folder / name, "a", encoding="utf-8") as file:
                file.write(f"\n\n{token.content}")
    return printed
