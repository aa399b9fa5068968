"""A managed block in somebody else's file. It works on bytes, so the rest is never decoded or rewritten."""

import re
from codecs import BOM_UTF8
from typing import NamedTuple

from kg.errors import Invalid


class Comment(NamedTuple):
    opening: bytes
    closing: bytes


MARKDOWN, TOML = Comment(b"<!-- ", b" -->"), Comment(b"# ", b"")
# The first marker says how the file ended before, so that any clone can restore it.
_CREATED, _EMPTY, _UNENDED = b" (new file)", b" (empty file)", b" (no final newline)"
_GAPS = {_CREATED: 0, _EMPTY: 0, b"": 1, _UNENDED: 2}


class _Found(NamedTuple):
    before: bytes
    note: bytes
    newline: bytes
    after: bytes


def _find(content: bytes, comment: Comment) -> _Found | None:
    if b"\0" in content:
        raise Invalid("", "is UTF-16 or binary; save it as UTF-8")
    start = rb"(?m)(?:^|(?<=\A%s))%serstwhile:" % (BOM_UTF8, re.escape(comment.opening))
    rest = rb"%s[ \t]*(\r?\n|\Z)" % re.escape(comment.closing)
    notes = b"|".join(map(re.escape, _GAPS))
    begins = list(re.finditer(start + b"begin(%s)" % notes + rest, content))
    ends = list(re.finditer(start + b"end" + rest, content))
    if not begins and not ends:
        return None
    if len(begins) != 1 or len(ends) != 1 or ends[0].start() < begins[0].start():
        raise Invalid("", "needs one erstwhile:begin line and then one erstwhile:end line; mend or delete the block")
    return _Found(content[: begins[0].start()], begins[0][1], begins[0][2], content[ends[0].end() :])


def put(content: bytes | None, body: str, comment: Comment) -> bytes:
    """The file with this block: where it already is, or else at the end. None is a file that does not exist."""
    if not (found := _find(old := content or b"", comment)):
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        note = b"" if old.endswith(b"\n") else _UNENDED
        if old in (b"", BOM_UTF8):
            note = _CREATED if content is None else _EMPTY
        found = _Found(old + newline * _GAPS[note], note, newline, b"")
    lines = [b"erstwhile:begin" + found.note, b"erstwhile:end"]
    begin, end = (comment.opening + line + comment.closing for line in lines)
    return found.before + found.newline.join([begin, *body.encode().splitlines(), end, found.after])


def take_out(content: bytes | None, comment: Comment) -> bytes | None:
    if content is None or not (found := _find(content, comment)):
        return content
    before, note, newline, after = found
    if note == _UNENDED and not after and before.endswith(newline * 2):
        return before.removesuffix(newline * 2)
    # Only a blank line is ours to take, now that the line above needs its end.
    if _GAPS[note] and (gap := re.search(rb"(?:\n|\A(?:%s)?)(\r?\n)\Z" % BOM_UTF8, before)):
        before = before[: gap.start(1)]
    return None if note == _CREATED and not before + after else before + after
