"""A small working set to start from."""

import json
import os
import secrets
from pathlib import Path

from grader.assignment import SETTINGS, find_course
from grader.errors import UserError

TEMPLATE = Path(__file__).with_name("template")
NOTEBOOK_TEMPLATE = TEMPLATE / "notebook"


def new_set(name: str, as_notebook: bool = False) -> Path:
    """In the folder `name`; in a course, under its assignments."""
    course = find_course()
    folder = Path(os.path.relpath(course), "assignments", name) if course else Path(name)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists already, and was left as it is. Choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
    title = json.dumps(folder.resolve().name.replace("_", " ").capitalize(), ensure_ascii=False)
    for path in filter(Path.is_file, (NOTEBOOK_TEMPLATE if as_notebook else TEMPLATE).iterdir()):
        text = path.read_text(encoding="utf-8")
        if path.name == SETTINGS:
            text = text.replace("SEED", secrets.token_hex(16)).replace('"TITLE"', title)
        (folder / path.name).write_text(text, encoding="utf-8")
    return folder
