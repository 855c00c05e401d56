"""The comments by which an author marks solutions and tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent

SOLUTION, HIDDEN_TESTS = "SOLUTION", "HIDDEN TESTS"
CODE_STUB = "# Your code here.\nraise NotImplementedError"
MARKER = re.compile(r"(\s*)#[#\s]*(BEGIN|END)\s+(SOLUTION|HIDDEN\s+TESTS)[#\s]*", re.I)
#: Inside a solution or a test, a line that students get in its place.
STUB_LINE = re.compile(r"(\s*)#\s*STUB: ?(.*)")
HEADER = re.compile(
    r"\s*#+\s*(?-i:TEST)\s+(?P<exercise>[^\s:]+)\s*:\s*(?P<points>\d+\.?\d*|\.\d+)\s*points?"
    r"\s*(?P<public>,\s*public)?\s*",
    re.I,
)
HEADER_EXAMPLE = "`# TEST name: 2 points`, or `# TEST name: 1 point, public`"
#: What was probably meant as a marker or a header. Left as it is, it would release a secret.
LIKE_A_MARKER = re.compile(
    r"(?i:(?:^|#)[#=*<!\s-]{0,40}(?:beg\w{1,4}|start|end)[\s_-]*(?:of\s+)?"
    r"(?:s[olu]{2,4}[tion]{2,5}s?|soln?|hid+en[\s_-]*te\w{1,4})[#=*:.>\s-]*(?:no prompt\s*)?$)"
    r"|(?:^|#)[#\s]{0,40}(?:BEGIN|END)[\s_-]*(?:SOLUTION|HIDDEN)"
    r"|(?i:#\s*solution[\s_-]+(?:begin|start|end)s?\s*$)|[^#\s]\s*#\s?SOLUTION(?: NO PROMPT)?\s*$"
)
LIKE_A_HEADER = re.compile(
    r"\s*#+\s*(?:hidden\s+|public\s+)?(?P<word>tests?|tset|tets|tes|tst)\b\W*(?:[^\s:]+[\s:,(-]+)?"
    r"[\d.,-]*\d\s*(?:po\w{2,5}|pts?|marks?)\b",
    re.I,
)
#: In a notebook that holds tests, this too. In a plain problem text, it is a check's comment.
LIKE_HALF_A_HEADER = re.compile(
    r"\s*#+\s*(?:TEST\b\s*[^\s:]*\s*(?::.*)?|TEST\b.*\d\s*points?\b.*"
    r"|(?i:hidden(?: tests?)?)\s*)$"
)


class MarkerError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        #: Counted from 1, in the text that was read.
        self.line = line


@dataclass(frozen=True)
class Region:
    """The numbers of its two markers' lines, counted from 0."""

    kind: str
    begin: int
    end: int


def regions_in(text: str) -> list[Region]:
    """Raises MarkerError unless all markers are spelt right and stand in pairs."""
    regions: list[Region] = []
    kind, begin = "", 0
    for number, line in enumerate(text.split("\n")):
        marker = MARKER.fullmatch(line)
        if not marker:
            if LIKE_A_MARKER.search(line[:500]):
                raise MarkerError(number + 1, _misspelt(line))
            continue
        own = " ".join(marker[3].upper().split())
        if marker[2].upper() == "BEGIN":
            if kind:
                break
            kind, begin = own, number
        elif own == kind:
            regions.append(Region(kind, begin, number))
            kind = ""
        else:
            raise MarkerError(number + 1, f"no line `# BEGIN {own}` comes before this. Add it.")
    if kind:
        raise MarkerError(begin + 1, f"no line `# END {kind}` closes this. Add it.")
    return regions


def has_solution(text: str) -> bool:
    """Whether a line of it begins one."""
    markers = filter(None, map(MARKER.fullmatch, text.split("\n")))
    return any(marker[3].upper() == SOLUTION for marker in markers)


def is_like_a_header(line: str, cell: str) -> bool:
    """`# Test data: 200 points` is only a comment, unless its cell checks something."""
    found = LIKE_A_HEADER.match(line)
    return bool(found and (found["word"].isupper() or re.search(r"assert|grader\.kit", cell)))


def for_students(text: str, stub: str = CODE_STUB) -> str:
    """With a stub for each solution, and without the hidden tests.

    >>> for_students("def f(x):\\n  # BEGIN SOLUTION\\n  return x\\n  # END SOLUTION", "...")
    'def f(x):\\n  ...'
    """
    lines = text.split("\n")
    for region in reversed(regions_in(text)):
        replacement = list(_stub(lines[region.begin : region.end], stub))
        lines[region.begin : region.end + 1] = replacement if region.kind == SOLUTION else []
    return "\n".join(lines)


def without_markers(text: str) -> str:
    lines = text.split("\n")
    return "\n".join(one for one in lines if not (MARKER.fullmatch(one) or STUB_LINE.match(one)))


def marked_parts(text: str) -> list[str]:
    """What stands between each pair of markers."""
    lines = text.split("\n")
    return [without_markers("\n".join(lines[one.begin : one.end])) for one in regions_in(text)]


def own_stub(lines: list[str]) -> str | None:
    """What the `# STUB:` lines among these say, if there are any."""
    own = [found for line in lines if (found := STUB_LINE.match(line))]
    return "\n".join(found[1] + found[2] for found in own) if own else None


def _stub(lines: list[str], default: str) -> Iterator[str]:
    """In place of these lines, of which the first is the marker."""
    if (own := own_stub(lines)) is not None:
        if own.strip():
            yield own
        return
    # A marker may stand at the margin, and the code that follows it may not.
    code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    model = (code or lines)[0]
    yield indent(default, model[: len(model) - len(model.lstrip())])


def _misspelt(line: str) -> str:
    kind = HIDDEN_TESTS if "hid" in line.lower() else SOLUTION
    return (
        f"“{line.strip()[-60:]}” looks like a marker, but is none, so students would get what it "
        f"should hide. Write `# BEGIN {kind}` and `# END {kind}`, each on a line of its own."
    )
