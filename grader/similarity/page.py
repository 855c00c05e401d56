"""The pairs side by side, in one file that needs nothing else and can load nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from grader.report.highlight import highlight
from grader.report.text import cut, utf8
from grader.similarity.pairs import Excerpt, Pair

#: Rows of the table, and how many of them are also set side by side.
ROWS, PAIRS = 2_000, 100
#: Passages of a pair, lines of a passage, and characters of a line.
PASSAGES, LINES, WIDTH = 12, 60, 200
#: Characters of HTML, past which no further pair is set side by side.
CODE_LIMIT = 8_000_000

_LINE = '<span class="line">'


def pairs_page(title: str, pairs: Sequence[Pair]) -> bytes:
    here = files(__package__)
    sheets = files("grader.report") / "report.css", here / "page.css"
    style = "".join(sheet.read_text("utf-8") for sheet in sheets)
    shown, size = [], 0
    for pair in pairs[:PAIRS]:
        code = [[(side, _code(side)) for side in passage] for passage in pair.passages[:PASSAGES]]
        shown.append((pair, code))
        size += sum(len(html) for passage in code for _, html in passage)
        if size > CODE_LIMIT:
            break
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["cut"] = cut
    page = environment.from_string((here / "page.html.j2").read_text("utf-8")).render(
        title=title,
        total=len(pairs),
        rows=pairs[:ROWS],
        shown=shown,
        style=Markup(style),
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )
    return utf8(page)


def _code(excerpt: Excerpt) -> Markup:
    """Numbered lines, from shortly before the first match if there are too many."""
    skipped = max(0, min(min(excerpt.marked) - excerpt.start - 3, len(excerpt.lines) - LINES))
    lines = excerpt.lines[skipped : skipped + LINES]
    coloured = highlight("\n".join(cut(line, WIDTH) for line in lines)).split(_LINE)[1:]
    html = "".join(
        f'<span class="line{" same" * (number in excerpt.marked)}" data-n="{number + 1}">{line}'
        for number, line in enumerate(coloured, excerpt.start + skipped)
    )
    if left_out := len(excerpt.lines) - len(lines):
        html += f"<small>Lines left out: {left_out:,}</small>"
    return Markup(html)
