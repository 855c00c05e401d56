"""LaTeX as MathML, which browsers set with no script, font download or network."""

import re
from html import escape
from xml.etree.ElementTree import tostring

import nh3
from latex2mathml.converter import convert_to_element

FORMULA_LIMIT = 4_000

#: A formula with its delimiters. Each form stops at its own opener, so a search takes linear time.
FORMULA = r"""
      \$\$ (?P<dollars> (?: [^$\\] | \\[\s\S] | \$(?!\$) )++ ) \$\$
    | \$ (?P<dollar> (?: [^$\\\n] | \\[\s\S] | \n(?!\n) )++ ) \$(?!\d)
    | \\{1,2}\( (?P<round> (?: (?!\\{1,2}[()]) [\s\S] )++ ) \\{1,2}\)
    | \\{1,2}\[ (?P<square> (?: (?!\\{1,2}\]) (?: [^\\] | \\[^\[] ) )++ ) \\{1,2}\]
    | \\begin\{ (?P<environment> [a-zA-Z]++\*? ) \}
        (?: (?!\\(?:begin|end)\{(?P=environment)\}) [\s\S] )*+ \\end\{ (?P=environment) \}
"""

# A few lines of macros can expand to gigabytes.
_DEFINITION = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)")
_ALIGNED = re.compile(r"(\\(?:begin|end))\{(?:align|aligned|eqnarray|split)\*?\}")
_WRAPPER = re.compile(r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}|\\label\{[^{}]*\}")
_SMALL_LENGTH = re.compile(r"\d?(?:\.\d+)?(?:em|ex|pt|px)?")
_LENGTHS = {"width", "linethickness", "minsize", "maxsize", "lspace", "rspace"}


def _small_lengths(_tag: str, name: str, value: str) -> str | None:
    return None if name in _LENGTHS and not _SMALL_LENGTH.fullmatch(value) else value


_CLEANER = nh3.Cleaner(
    tags={
        *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
        *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
        *("mtable", "mtr", "mtd", "menclose"),
    },
    attributes={
        "*": {
            *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"),
            *("largeop", "movablelimits", "columnalign", "notation", *_LENGTHS),
        }
    },
    attribute_filter=_small_lengths,
)


def mathml(formula: re.Match[str]) -> str:
    """Safe HTML for a match of `FORMULA`. What cannot be set stays as it was typed."""
    form = formula.lastgroup or ""
    latex = formula[0] if form == "environment" else formula[form]
    if len(latex) > FORMULA_LIMIT or _DEFINITION.search(latex):
        return escape(formula[0])
    latex = _ALIGNED.sub(r"\1{align*}", _WRAPPER.sub("", latex))
    try:
        tree = convert_to_element(
            latex, display="inline" if form in ("dollar", "round") else "block"
        )
        markup = tostring(tree, encoding="unicode")
    except Exception:  # latex2mathml's errors share no base class
        return escape(formula[0])
    # The tree spells symbols as character references. All else must stay escaped.
    return _CLEANER.clean(markup.replace("&amp;#x", "&#x"))
