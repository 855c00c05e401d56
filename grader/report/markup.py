"""A student's Markdown and HTML as HTML that can only show text, tables and embedded images."""

import re
from html import escape

import mistune
import nh3

from grader.report.maths import FORMULA, mathml

TAG_LIMIT = 10_000
STYLED_TAG_LIMIT = 50

# An HTML parser reopens each unclosed tag of these kinds in every paragraph that follows.
_STYLED_TAG = re.compile(r"<(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/]", re.I)
_CODE_OR_FORMULA = re.compile(
    r"(?<!`) (`++) [\s\S]*? (?<!`)\1(?!`) | \\\$ |" + FORMULA,
    re.VERBOSE,
)
_SLOT = "\ue000"  # a private-use character, which holds a formula's place
_SLOTS = re.compile(f"{_SLOT}([0-9]+){_SLOT}")
_EMBEDDED_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|svg\+xml);base64,[A-Za-z0-9+/=]*")


def _harmless(_tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value if _EMBEDDED_IMAGE.fullmatch(value) else None
    # Formulas go back in after cleaning, which is safe in text and would not be in an attribute.
    return None if _SLOT in value else value


_CLEANER = nh3.Cleaner(
    tags={
        *("p", "div", "span", "br", "hr", "blockquote", "pre", "code", "kbd", "img"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "dl", "dt", "dd"),
        *("b", "strong", "i", "em", "u", "s", "del", "sub", "sup"),
        *("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
    },
    clean_content_tags={"script", "style", "title", "svg"},
    attributes={
        "*": set(),
        "img": {"src", "alt"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
    },
    attribute_filter=_harmless,
    url_schemes={"data"},
)


class _Renderer(mistune.HTMLRenderer):
    def link(self, text: str, url: str, title: str | None = None) -> str:
        """Nothing in a report leads elsewhere, but a marker may want to know what was cited."""
        return text if url.startswith("#") or text == url else f"{text} ({escape(url[:200])})"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        if _EMBEDDED_IMAGE.fullmatch(url):
            return f'<img src="{url}" alt="{escape(text)}">'
        return f"<em>[image not included: {escape(url[:200])}]</em>"

    def block_code(self, code: str, info: str | None = None) -> str:
        return super().block_code(code)


_MARKDOWN = mistune.create_markdown(
    renderer=_Renderer(escape=False), plugins=["table", "strikethrough"]
)


def html(source: str) -> str | None:
    """Cleaned HTML, or None if the source has too many tags to clean quickly."""
    if source.count("<") > TAG_LIMIT or len(_STYLED_TAG.findall(source)) > STYLED_TAG_LIMIT:
        return None
    return _CLEANER.clean(source)


def markdown(source: str) -> str | None:
    """Cleaned HTML, or None if the source is too tangled.

    As in Jupyter, formulas are lifted out first, so that their `*`, `_` and `\\` stay theirs.
    """
    formulas: dict[str, str] = {}

    def lift(match: re.Match[str]) -> str:
        if match.lastgroup is None:
            return match[0]
        key = str(len(formulas))
        formulas[key] = mathml(match)
        return f"{_SLOT}{key}{_SLOT}"

    try:
        page = html(str(_MARKDOWN(_CODE_OR_FORMULA.sub(lift, source))))
    except RecursionError:
        return None
    return page and _SLOTS.sub(lambda slot: formulas.pop(slot[1], ""), page)
