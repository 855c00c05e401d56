"""A student's Markdown and HTML as HTML that can only show text, tables and embedded images."""

import re
from collections.abc import Sequence
from html import escape

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from grader.report.maths import FORMULA, mathml

HTML_LIMIT = 100_000
TAG_LIMIT = 10_000

# An HTML parser copies each unclosed tag of these kinds, attributes and all, into every paragraph
# that follows: 100 kB can become gigabytes. Those with attributes become spans, which it leaves be.
_COPIED_TAG = re.compile(
    r"<(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/])", re.IGNORECASE
)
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
        "img": {"src"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
    },
    attribute_filter=_harmless,
    set_tag_attribute_values={"img": {"alt": "An image"}},
    url_schemes={"data"},
)


def _link_end(_renderer: RendererHTML, tokens: Sequence[Token], end: int, *_: object) -> str:
    """Nothing in a report leads elsewhere, but a marker may want to know what was cited."""
    start = next(tokens[i] for i in range(end, -1, -1) if tokens[i].type == "link_open")
    address = str(start.attrs["href"])[:200]
    return "" if start.markup == "autolink" or address.startswith("#") else f" ({escape(address)})"


_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.add_render_rule("link_open", lambda *_: "")
_MARKDOWN.add_render_rule("link_close", _link_end)


def html(source: str) -> str | None:
    """Cleaned HTML, or None if the source is too large to clean quickly."""
    if len(source) > HTML_LIMIT or source.count("<") > TAG_LIMIT:
        return None
    page = _CLEANER.clean(_COPIED_TAG.sub("<span", source))
    return page.replace('<img alt="An image">', "<em>[image not included]</em>")


def markdown(source: str) -> str | None:
    """Cleaned HTML, or None if the source makes too much of it.

    As in Jupyter, formulas are lifted out first, so that their `*`, `_` and `\\` stay theirs.
    """
    formulas: dict[str, str] = {}

    def lift(match: re.Match[str]) -> str:
        if match.lastgroup is None:
            return match[0]
        key = str(len(formulas))
        formulas[key] = mathml(match)
        return f"{_SLOT}{key}{_SLOT}"

    page = html(_MARKDOWN.render(_CODE_OR_FORMULA.sub(lift, source)))
    return page and _SLOTS.sub(lambda slot: formulas.pop(slot[1], ""), page)
