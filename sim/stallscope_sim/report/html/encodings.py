"""Turns a source file into lines, whatever it was saved as."""

import codecs
import io
import re
import tokenize
from contextlib import suppress

_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_LIKELY = ["gb18030", "big5", "cp932", "euc_jp", "euc_kr", "cp1251", "koi8_r", "cp1253"]


def source_lines(data: bytes, *, is_python: bool) -> list[str]:
    """Lines end where a compiler ends them, and not at a form feed or U+2028."""
    lines = re.split(r"\r\n|\r|\n", data.decode(_encoding(data, is_python), "replace"))
    return lines[:-1] if lines[-1] == "" else lines


def _encoding(data: bytes, is_python: bool) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    if is_python:
        with suppress(SyntaxError):
            return tokenize.detect_encoding(io.BytesIO(data).readline)[0]
    text = data.decode("utf-8", "replace")
    # A stray byte or two do not make the rest something else.
    if 4 * text.count("\ufffd") <= len(re.findall(r"[^\x00-\x7f]", text)):
        return "utf-8"
    return _guessed(data)


def _guessed(data: bytes) -> str:
    """Rules come before charset-normalizer, because a file's few comments are often too short for its statistics."""
    runs = re.findall(rb"[\x80-\xff]+", data)
    has_long_runs = 3 * sum(len(run) for run in runs if len(run) > 2) > sum(map(len, runs))
    if not has_long_runs:
        return "cp1252"  # Accents stand alone among ASCII letters.
    with suppress(UnicodeError):
        # Chinese text is nearly all from GB 2312's rows of common characters and punctuation. Other scripts are not.
        chinese = [each.encode("gb2312")[0] for each in data.decode("gbk") if not each.isascii()]
        if sum(0xB0 <= row <= 0xD7 or row in (0xA1, 0xA3) for row in chinese) >= 0.9 * len(chinese):
            return "gb18030"
    from charset_normalizer import from_bytes

    words = b" ".join(re.findall(rb"[\x80-\xff][^\s]*", data))
    match = from_bytes(words, cp_isolation=_LIKELY).best()
    return match.encoding if match else "cp1252"
