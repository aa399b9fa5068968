"""Checks what the model said against the text that it read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from kg import text as analysis
from kg.names import literal
from kg.pipeline.prompts import VERSION, Said
from kg.prose import lexicon
from kg.prose.clauses import sentences
from kg.schemas.fields import Name, Predicate
from kg.writing.sources import Change, Proposal, Source

_NAME: TypeAdapter[str] = TypeAdapter(Name)
_PREDICATE: TypeAdapter[str] = TypeAdapter(Predicate)
_LONGEST_QUOTE = 2000
# The most confidence that a claim keeps when the text gives cause to doubt it.
_DOUBTFUL = 0.3
_SPEAKER_WORDS = ("i", "me", "my", "myself", "user", "the user", "author", "speaker")
_WORD = re.compile(r"\w+")


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where the text has these words in this order, whatever their case and the marks between them."""
    words = _WORD.findall(quote[:_LONGEST_QUOTE])
    found = words and re.search(r"\W{1,20}".join(map(re.escape, words)), text, re.IGNORECASE)
    return found.span() if found else None


def _is_in(words: str, text: str) -> bool:
    wanted = {lexicon.term(word) for word in analysis.words(words) if word not in analysis.STOP_WORDS}
    return not wanted or not wanted.isdisjoint(map(lexicon.term, analysis.words(text)))


def _is_asked(text: str, start: int, end: int) -> bool:
    """Whether the quote lies in a question or a condition."""
    around = text[max(0, start - 400) : end + 400]
    offset = start - max(0, start - 400)
    sentence = next((around[first:last] for first, last in sentences(around) if last > offset), "")
    return sentence.rstrip().endswith("?") or not lexicon.CONDITIONS.isdisjoint(_WORD.findall(sentence.lower())[:1])


def proposals(said: Said, source: Source, span: tuple[int, int], model: str, context: str) -> Iterator[Proposal]:
    """`context` is all that the model was shown, in which a subject must be named."""
    is_entity = said.object_kind != "value"
    own = said.subject.strip().lower() in _SPEAKER_WORDS
    try:
        subject = source.speaker if own else _NAME.validate_python(said.subject)
        predicate, value = _PREDICATE.validate_python(said.predicate), _NAME.validate_python(said.object)
    except ValidationError:
        return
    in_text = (
        _is_in(value, source.text)
        or value.lower() in ("true", "false")
        or (said.change != "holds" and _is_in(value, context))
    )
    doubtful = not in_text or not _is_in(subject or "", context) or _is_asked(source.text, *span)
    confidence = (
        min(max(said.confidence, 0.0), _DOUBTFUL if doubtful else 1.0) if said.confidence == said.confidence else 0.0
    )
    # A date counts only if the text has its words.
    when, until = (words if find_quote(words, source.text) else "" for words in (said.when, said.until))
    moment, change = source.moment(when, said.ahead), said.change
    own_change: Change = "holds" if change == "changed" else change
    proposal = Proposal(
        subject,
        predicate,
        value if is_entity else None,
        None if is_entity else literal(value),
        source.text[span[0] : span[1]],
        own_change,
        start=None if change == "ended" else moment,
        end=moment or source.moment(until) if change == "ended" else source.moment(until, ahead=True),
        confidence=min(confidence, _DOUBTFUL) if said.ahead and when and not moment else confidence,
        details={
            "cause": "model",
            "model": model,
            "prompt_version": VERSION,
            "kind": None if said.kind == "fact" else said.kind,
        },
        kinds={
            name: kind
            for name, kind in ((subject, said.subject_kind), (value, said.object_kind))
            if name and kind not in ("thing", "value")
        },
        announces=change != "holds",
    )
    former = " ".join(said.former.split())[:500]
    if (
        former
        and former.lower() != value.lower()
        and change in ("changed", "corrected")
        and _is_in(former, source.text)
    ):
        yield replace(
            proposal,
            object=former if is_entity else None,
            value=None if is_entity else literal(former),
            change="ended" if change == "changed" else "mistaken",
            start=None,
            end=moment if change == "changed" else None,
            if_known=True,
        )
    yield proposal
