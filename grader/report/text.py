"""Plain text, fit to be shown."""

FIELD_LIMIT = 4_000

_CONTROLS = bytes(byte for byte in range(32) if byte not in b"\t\n\r")
_MARK_CONTROLS = bytes.maketrans(_CONTROLS, b"?" * len(_CONTROLS))


def utf8(text: str) -> bytes:
    """UTF-8, with "?" for each lone surrogate and control character."""
    return text.encode("utf-8", "replace").translate(_MARK_CONTROLS)


def cut(text: str, limit: int = FIELD_LIMIT) -> str:
    """At most `limit` characters of the text. Both ends stay: a traceback's point is its last line.

    >>> cut("abcdefghij", 4)
    'ab […6 characters left out…] ij'
    """
    if len(text) <= limit:
        return text
    half = limit // 2
    return (
        f"{text[:half]} […{len(text) - 2 * half:,} characters left out…] {text[len(text) - half :]}"
    )


def number(value: float, digits: int = 2) -> str:
    """Points, without trailing zeros or an exponent.

    >>> number(10.0), number(2 / 3)
    ('10', '0.67')
    """
    return f"{value:.{digits}f}".rstrip("0").rstrip(".")
