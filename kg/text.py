"""Text as the index sees it: chunks, and the terms of a chunk or a query."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from kg.mentions import UNSPACED
from kg.names import fold_name

_WORD = re.compile(rf"[{UNSPACED}\uac00-\ud7a3]+|[^\W_{UNSPACED}]+(?:[+#]+(?!\w))?|_")
_RUN = re.compile(rf"[{UNSPACED}\uac00-\ud7a3]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_BREAKS = (re.compile(r"[.!?\n]\s|[。！？]"), re.compile(r"\s"))
# About 200 tokens of English, which small embedding models take whole.
_CHUNK_BYTES = 900
STOP_WORDS = frozenset(
    """_ a about an and any are as at be been but by can could d did do does for from had has have he her hers him his
    how i in is it its ll m me my of on or our re s she so some t that the their them they this to ve was we were what
    when where which who whom why will with would you your""".split()
)
# A question has the plain form of a verb where its answer has the past, and a stemmer joins only the regular ones.
_PLAIN_FORMS = dict(
    pair.split(":")
    for pair in """ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
    built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw
    driven:drive drove:drive eaten:eat fell:fall felt:feel flew:fly flown:fly forgot:forget found:find gave:give
    given:give gone:go got:get grew:grow grown:grow heard:hear held:hold kept:keep knew:know known:know led:lead
    left:leave lost:lose made:make met:meet paid:pay people:person ran:run rode:ride said:say sang:sing saw:see seen:see
    sent:send slept:sleep sold:sell spent:spend spoke:speak spoken:speak swam:swim taken:take taught:teach
    thought:think told:tell took:take went:go won:win wore:wear written:write wrote:write""".split()
)


def words(text: str) -> list[str]:
    """Folded words. A script with no spaces gives each character and each pair of them."""
    folded = fold_name(text)
    if folded.isascii():
        return _WORD.findall(folded)
    found = []
    for word in _WORD.findall(unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", folded)))):
        found += [*word, *map(str.__add__, word, word[1:])] if _RUN.match(word) else [word]
    return found


@lru_cache(maxsize=100_000)
def term(word: str) -> str:
    # A stemmer cannot be shared between threads, and one with no cache of its own is cheap to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(_PLAIN_FORMS.get(word, word))) if word.isalpha() else word


def chunks(text: str) -> list[tuple[int, int]]:
    """Spans that cover all of the text, broken at sentences where it has them."""
    spans: list[tuple[int, int]] = []
    start = 0
    while True:
        end = start + len(text[start : start + _CHUNK_BYTES].encode()[:_CHUNK_BYTES].decode(errors="ignore"))
        if end >= len(text):
            return [*spans, (start, len(text))]
        ends = ([found.end() for found in each.finditer(text, (start + end) // 2, end)] for each in _BREAKS)
        end = next(filter(None, ends), [end])[-1]
        spans.append((start, end))
        start = end
