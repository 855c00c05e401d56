"""Python source as coloured, numbered lines.

One pass of one pattern: a full lexer costs more than the rest of a report, and this pattern never
backtracks, so no source can make it slow.
"""

import builtins
import keyword
import re
from html import escape

#: A string literal, closed or not, for verbose patterns.
STRING = r"""[rRbBfFuU]{0,2}
    (?: '{3} (?: [^'\\] | \\[\s\S] | '(?!'') )*+ (?:'{3})?
      | "{3} (?: [^"\\] | \\[\s\S] | "(?!"") )*+ (?:"{3})?
      | ' (?: [^'\\\n] | \\[\s\S] )*+ '?
      | " (?: [^"\\\n] | \\[\s\S] )*+ "? )"""
_TOKEN = re.compile(
    rf"""
      (?P<comment> \#.* )
    | (?P<string> {STRING} )
    | (?P<number> \d (?: [eE][-+] | [\w.] )*+ )
    | (?P<defined> (?: (?<=\bdef\ ) | (?<=\bclass\ ) ) \w++ )
    | (?P<name> &\w++; | \.?[^\W\d]\w*+ )
    """,
    re.VERBOSE,
)
_NAMES = {name: "builtin" for name in vars(builtins) if not name.startswith("_")}
_NAMES |= dict.fromkeys(keyword.kwlist, "keyword")


def highlight(source: str) -> str:
    """HTML with one `.line` element for each line, as Python counts them."""
    source = source.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    lines = _TOKEN.sub(_colour, escape(source, quote=False)).split("\n")
    return "".join([f'<span class="line">{line}\n</span>' for line in lines])


def _colour(token: re.Match[str]) -> str:
    text = token[0]
    kind = _NAMES.get(text) if token.lastgroup == "name" else token.lastgroup
    if kind is None:
        return text
    start = f'<span class="{kind}">'
    return start + text.replace("\n", "</span>\n" + start) + "</span>"
