"""Cuts a text into bubbles: at paragraphs, then sentences, then words, and never inside a grapheme."""

from collections.abc import Iterator

import regex

from balcao_runtime.text import shows_anything

_PARAGRAPH, _SENTENCE, _WORD, _AT_URL = 4, 3, 2, 1
# White space that allows a break, and the place after a full stop in scripts that put no space there.
_GAP = regex.compile(r"[^\S\u00a0\u2007\u202f]+|(?<=[\u3002\uff01\uff1f])(?!\s)")
_SENTENCE_END = regex.compile(r"[.!?\u2026\u3002\uff01\uff1f][\"')\]\u201d\u00bb]{0,2}$")
_URL_START = regex.compile(r"https?://|www\.", regex.IGNORECASE)
# Flags are paired here, because for each one `\X` would count back to the start of their run.
_GRAPHEME = regex.compile(r"[\U0001f1e6-\U0001f1ff]{2}(?=[\U0001f1e6-\U0001f1ff])|\X")


def length(text: str) -> int:
    """In UTF-16 units, the stricter of the ways that providers count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def cut(text: str, limit: int, *, each_paragraph: bool = False) -> Iterator[str]:
    """Yield pieces of at most `limit`, without those that show nothing. A text that fits is left as it is."""
    for part in _paragraphs(text) if each_paragraph else [text]:
        start = 0
        while start < len(part):
            end, following = _next_cut(part, start, limit)
            if shows_anything(piece := part[start:end]):
                yield piece
            start = following


def _paragraphs(text: str) -> Iterator[str]:
    start = 0
    for gap in _GAP.finditer(text):
        if gap[0].count("\n") > 1:
            yield text[start : gap.start()]
            # The next paragraph's indentation is its own.
            start = gap.start() + gap[0].rindex("\n") + 1
    yield text[start:]


def _next_cut(text: str, start: int, limit: int) -> tuple[int, int]:
    """Where the piece that begins at `start` ends, and where the next one begins."""
    fitting = text[start : start + limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")
    furthest = start + max(len(fitting), 1)
    if furthest >= len(text):
        return len(text), len(text)

    boundaries = {match.end() for match in _GRAPHEME.finditer(text, start, furthest + 1) if match.end() <= furthest}
    options = [(_AT_URL, url.start(), url.start()) for url in _URL_START.finditer(text, start + 1, furthest + 8)]
    for gap in _GAP.finditer(text, start, furthest + 2):
        # A space that carries a combining mark is part of the next piece.
        carries_mark = gap[0] and _GRAPHEME.match(text, gap.end() - 1, gap.end() + 1).end() > gap.end()  # type: ignore[union-attr]
        options.append((_strength(text, gap.start(), gap[0]), gap.start(), gap.end() - bool(carries_mark)))
    usable = [option for option in options if option[1] in boundaries]
    if not usable:
        # One word longer than a bubble, or even one grapheme.
        return (end := max(boundaries, default=furthest)), end
    # Of two URLs in one word, the later may be a part of the first.
    strength, end, following = max(usable, key=lambda o: (o[0], -o[1] if o[0] == _AT_URL else o[1]))
    if strength == _AT_URL and _URL_START.match(text, start):
        return (end := max(boundaries)), end
    return end, following


def _strength(text: str, position: int, gap: str) -> int:
    if gap.count("\n") > 1:
        return _PARAGRAPH
    return _SENTENCE if "\n" in gap or _SENTENCE_END.search(text[max(position - 3, 0) : position]) else _WORD
