"""Text as editors and spreadsheets save it."""

import io
from pathlib import Path

lazy import chardet

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def encoding_of(content: bytes) -> str:
    if content.isascii() and b"\0" not in content:
        return "utf-8"  # Spares most runs the import.
    return chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))["encoding"] or "utf-8"


def read_text(path: Path) -> str:
    content = path.read_bytes()
    return io.TextIOWrapper(io.BytesIO(content), encoding_of(content)).read()
