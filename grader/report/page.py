"""report.html: one file that needs nothing else and can load nothing else."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup, escape

from grader.report import notebook
from grader.report.findings import findings
from grader.report.text import FIELD_LIMIT, cut, number, utf8
from grader.result import Marking, Result

#: Characters of SVG.
PICTURE_LIMIT = 500_000

_HERE = Path(__file__).parent
_CODE = re.compile(r"(``?)([^`\n]+)\1")


def report_html(result: Result, marking: Marking | None = None) -> bytes:
    parts = {part.name: part for part in marking.parts} if marking else {}
    page = template(_HERE / "report.html.j2").render(
        result=result, score=result.score, marking=marking, parts=parts, show=notebook.Renderer()
    )
    return utf8(page)


def with_link_back(report: bytes, address: str, words: str) -> bytes:
    """For a report that is opened from a page."""
    link = Markup('<nav class="back"><a href="{}">← {}</a></nav>').format(address, words)
    return report.replace(b"<body>", utf8(f"<body>\n{link}"), 1)


def sentence(text: str, limit: int = FIELD_LIMIT) -> Markup:
    """Plain text, in which `names` are set as code."""
    return Markup(_CODE.sub(r"<code>\2</code>", str(escape(cut(text, limit)))))


def in_full(text: str) -> Markup:
    """A `sentence` that staff wrote, of which nothing may be cut."""
    return sentence(text, len(text))


def _svg_address(svg: str) -> str:
    """In an <img>, a browser runs none of a picture's script and loads nothing for it."""
    return f"data:image/svg+xml;base64,{b64encode(utf8(svg)).decode()}"


@cache
def template(source: Path, *sheets: Path) -> Template:
    """For a page that holds the report's style and these sheets, and allows no other."""
    style = "".join(sheet.read_text("utf-8") for sheet in (_HERE / "report.css", *sheets))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        cut=cut, sentence=sentence, number=number, findings=findings, svg_address=_svg_address
    )
    environment.filters.update(in_full=in_full, answer_cells=notebook.answer_cells)
    environment.globals = {
        "style": Markup(style),
        "style_hash": b64encode(sha256(style.encode()).digest()).decode(),
        "FIELD_LIMIT": FIELD_LIMIT,
        "PICTURE_LIMIT": PICTURE_LIMIT,
        "CELL_LIMIT": notebook.CELL_LIMIT,
        "OUTPUT_LIMIT": notebook.OUTPUT_LIMIT,
    }
    return environment.from_string(source.read_text("utf-8"))
