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
from kg.prose.voices import voices_in
from kg.schemas.fields import Name, Predicate
from kg.writing.sources import Change, Proposal, Source

_NAME: TypeAdapter[str] = TypeAdapter(Name)
_PREDICATE: TypeAdapter[str] = TypeAdapter(Predicate)
_LONGEST_QUOTE = 2000
# The most confidence that a claim keeps when the text gives cause to doubt it.
_DOUBTFUL = 0.3
_SPEAKER_WORDS = ("i", "me", "my", "myself", "user", "the user", "author", "speaker")
_WORD = re.compile(r"\w+")
_AROUND = 400
_CONDITION = re.compile(
    rf"\b(?:{'|'.join(sorted(lexicon.CONDITIONS - {'provided'})).replace('_', ' ')}|provided that)\b"
)
# "I'd like short answers" is a polite preference, and "I'd like to live in Lima" is a wish.
_WISH = re.compile(
    r"""\b(?:wish(?:es|ed|ing)?|hop(?:es?|ed|ing)|hopefully|dream(?:s|ed|t|ing)?\ (?:of|about|that|i)|pretend\w*|might
    |maybe|perhaps|someday|(?:want(?:s|ed)?|plan(?:s|ning)?)\ to)\b
    |(?:\bwould|'d)\b(?!\ (?:like|prefer|rather)\b(?!\ to\b))""",
    re.VERBOSE,
)
_WISHING_PREDICATE = re.compile("want|wish|hope|plan|dream|goal|intend|would|consider|interest|prefer")


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where the text has these words in this order, whatever their case and the marks between them."""
    words = _WORD.findall(quote[:_LONGEST_QUOTE])
    found = words and re.search(r"\W{1,20}".join(map(re.escape, words)), text, re.IGNORECASE)
    return found.span() if found else None


def _terms(text: str) -> set[str]:
    return {lexicon.term(word) for word in analysis.words(text) if word not in analysis.STOP_WORDS}


def _is_in(words: str, text: str) -> bool:
    """Most of them will do, since a model may reword a value."""
    wanted = _terms(words)
    return not wanted or 2 * len(wanted & _terms(text)) > len(wanted)


def _is_named(name: str, text: str, context: str) -> bool:
    """In full, or else in part if the model was shown the whole: "Noor" for Noor Haddad."""
    if not any(map(str.isupper, name)):
        return _is_in(name, text)
    in_part = not {word for word in _WORD.findall(name) if word[0].isupper()}.isdisjoint(_WORD.findall(text))
    return _terms(name) <= _terms(text) or (in_part and find_quote(name, context) is not None)


def _is_unsaid(said: Said, text: str, start: int, end: int) -> bool:
    """Whether the quote lies in a question, a condition or a wish."""
    shift = max(0, start - _AROUND)
    around, start, end = text[shift : end + _AROUND].lower().replace("’", "'"), start - shift, end - shift
    first, last = next((span for span in sentences(around) if span[1] > start), (start, end))
    # A method or a principle may well have a condition of its own.
    conditional = _CONDITION.search(around, first, last if said.kind == "fact" else start)
    wished = _WISH.search(around, first, end) and not _WISHING_PREDICATE.search(said.predicate.lower())
    return bool(around[first:last].rstrip(" \n\"”')!").endswith("?") or conditional or wished)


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
        (_is_named(value, source.text, context) if is_entity else _is_in(value, source.text))
        or value.lower() in ("true", "false")
        or (said.change != "holds" and _is_in(value, context))
    )
    # The "I" of a sample or of somebody else's message is not the author.
    borrowed = subject == source.speaker and voices_in(source.text).is_borrowed(span[1] - 1)
    doubtful = not in_text or not _is_in(subject or "", context) or borrowed or _is_unsaid(said, source.text, *span)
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
