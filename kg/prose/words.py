"""From text to words. An amount, a time or a date is one word, spelt one way: `1 min` is `60 seconds`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kg.dates import MONTHS, WEEKDAYS
from kg.prose import lexicon

NAME, NUMBER, TIME, DATE, WEEKDAY, MONTH, DAY, OFTEN, RANK = (
    *("name", "number", "time", "date", "weekday", "month", "day", "often", "rank"),
)
CALENDAR = frozenset({DATE, WEEKDAY, MONTH, DAY})
AMOUNTS = frozenset({NUMBER, RANK, OFTEN, *(kind for kind, _ in lexicon.UNITS.values())})

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_RANKS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_NUMBERS = {word: count for count, word in enumerate(_SMALL)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SCALES = {"dozen": 12, "hundred": 100, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "monthly": "month", "yearly": "year"}
_PERIODS |= {
    "annually": "year",
    "annual": "year",
    "fortnightly": "fortnight",
    "biweekly": "fortnight",
    "quarterly": "quarter",
}
_AMOUNT_WORDS = {"once": (NUMBER, "1"), "twice": (NUMBER, "2"), "half": ("share", "50")}
_SPANS = ("minute", "hour", "day", "week", "fortnight", "month", "quarter", "year")
_SECONDS = {span: f"{lexicon.UNITS[span][1]:.12g}" for span in _SPANS if span in lexicon.UNITS}
_STRETCHES = frozenset("weekend night morning afternoon evening spring summer autumn fall winter term season".split())
_MONTH = rf"(?:{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_COUNT = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL[::-1])})"
_UNIT = "|".join(sorted(map(re.escape, lexicon.UNITS), key=len, reverse=True))
_ORDINAL = r"(?:st|nd|rd|th)"
_TOKEN = re.compile(
    rf"""(?P<code>`[^`\n]+`|\w+://[^\s,;]*[^\s,;.)]|[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+
        |(?<![\w/])[~.]?/[\w./-]*\w|\w{{1,64}}/(?![\w/])|[\#@][^\W\d][\w-]*)
    |(?P<date>(?:\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}
        |(?:{_MONTH}\.?\ (?:the\ )?\d\d?{_ORDINAL}?(?![:\d])|\d\d?{_ORDINAL}?\ (?:of\ )?{_MONTH})
        (?:,?\ \d{{4}})?)(?!\w))
    |(?P<time>(?:(?:\d\d?(?:[:.]\d\d)?|{_COUNT})\ ?(?:[ap]\.m\.?|[ap]m)|\d\d?:\d\d(?::\d\d)?|noon|midday|midnight
        |(?:half|quarter)\ (?:past|to)\ (?:\d\d?|{_COUNT}))(?!\w))
    |(?P<amount>(?P<sign>[$€£¥])?
        (?P<count>(?!0\d)(?:(?<![\w-])-)?\d+(?:,\d{{3}})*(?:\.\d+)?(?:e-?\d\d?)?
            |{_COUNT}|half\ an?|an?(?=\ (?:hour|dozen|hundred|thousand|million)))
        (?P<scale>(?:\ (?:dozen|hundred|thousand|million|billion))+|k|m|bn)?
        (?:[- ]?(?P<unit>{_UNIT})s?)?(?![\w%°]|[-./:]\w))
    |(?P<title>(?:mr|mrs|ms|dr|st|prof)\.)
    |(?P<word>\w+(?:[-./:&'’]\w+)*(?:[+\#]+(?!\w)|(?<=s)['’](?!\w))?)
    |(?P<mark>\S)""",
    re.IGNORECASE | re.VERBOSE,
)
_CLITIC = re.compile(r"(.+?)(n't|'m|'re|'ve|'ll|'d|'s|(?<=s)')")
_SPELT_OUT = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'": "'s"}
_SHORTENED = {"ca": "can", "wo": "will", "sha": "shall"}
_NO_APOSTROPHE = {f"{verb}nt": f"{verb}n't" for verb in "do does did is are was ca wo has have".split()}
_NO_APOSTROPHE |= {"cannot": "can't", "im": "i'm", "ive": "i've"}
_LONGEST_PHRASE = max(phrase.count("_") for phrase in lexicon.PHRASES) + 1
_PHRASE_STARTS = frozenset(phrase.partition("_")[0] for phrase in lexicon.PHRASES)
_GRAMMAR = lexicon.DETERMINERS | lexicon.POSSESSIVES | (lexicon.PREPOSITIONS - lexicon.TELLING) | {"'s", "and", "or"}


@dataclass(slots=True)
class Word:
    low: str
    term: str
    start: int
    end: int
    kind: str = ""  # A name, or a kind of amount or time.
    written: str = ""

    @property
    def tells(self) -> bool:
        return bool(self.kind) or (self.low not in _GRAMMAR and self.low[0].isalnum())


def read(text: str, start: int, end: int) -> list[Word]:
    """The words of one sentence."""
    words = _with_phrases([word for found in _TOKEN.finditer(text, start, end) for word in _words_in(found)])
    for position, word in enumerate(words):
        written = word.written = text[word.start : word.end]
        if word.kind or not written[:1].isalnum():
            continue
        if word.low.removesuffix("s") in WEEKDAYS:
            word.kind, word.term = WEEKDAY, word.low.removesuffix("s")
        elif word.low in MONTHS and position and (written.istitle() or word.low not in ("may", "march")):
            word.kind = (
                MONTH if words[position - 1].low in (*lexicon.PREPOSITIONS, "is", "last", "next", "this") else NAME
            )
        elif word.low in ("today", "tonight", "tomorrow", "yesterday"):
            word.kind = DAY
        elif word.low in _AMOUNT_WORDS:
            word.kind, word.term = _AMOUNT_WORDS[word.low]
        elif word.low in _PERIODS:
            word.kind, word.term = OFTEN, _PERIODS[word.low]
        elif word.low == "ground" or (word.low == "last" and position and words[position - 1].low == "the"):
            word.kind = RANK
        elif word.low in _RANKS or re.fullmatch(rf"\d+{_ORDINAL}", word.low):
            word.kind, word.term = RANK, f"{_RANKS.index(word.low) + 1 if word.low in _RANKS else word.low[:-2]}th"
        elif re.fullmatch(r"v\d+(\.\d+)*|\d+(\.\d+){2,}", word.low):
            word.kind, word.term = NUMBER, word.low.removeprefix("v")
        elif _is_name(written, word.low, position):
            word.kind = NAME
            word.term = lexicon.term(word.low[:-1]) if written[:-1].isupper() and written[-1] == "s" else word.term
    return _with_time_phrases(words)


def _is_name(written: str, low: str, position: int) -> bool:
    if (
        low == "i"
        or (written.isupper() and low in lexicon.STATUSES)
        or ("_" in low and " " in written and written.islower())
    ):
        return False
    # The first word has a capital in any case.
    return any(letter.isdigit() or letter.isupper() or letter in "./_" for letter in written[0 if position else 1 :])


def _words_in(found: re.Match[str]) -> Iterator[Word]:
    low, (start, end) = found[0].lower().replace("’", "'"), found.span()
    if found["code"]:
        yield Word(low.strip("`"), low.strip("`"), start, end, NAME)
    elif found["title"]:
        yield Word(low[:-1], lexicon.term(low[:-1]), start, end, NAME)
    elif found["date"]:
        month, numbers = re.search(_MONTH, low), re.findall(r"\d+", low)
        name = month[0][:3] if month else ""
        if low[4:5] == "-" and 1 <= int(numbers[1]) <= 12:
            name, numbers = MONTHS[int(numbers[1]) - 1][:3], [numbers[2], numbers[0]]
        yield Word(low, f"{name} {int(numbers[0])} {''.join(numbers[1:])}" if name else low, start, end, DATE)
    elif found["time"]:
        yield Word(low, _clock(low), start, end, TIME)
    elif found["amount"]:
        kind, size = lexicon.UNITS.get((found["unit"] or found["sign"] or "").lower(), (NUMBER, 1))
        amount = _count(found["count"].lower()) * size
        for scale in (found["scale"] or "").lower().split():
            amount *= _SCALES[scale]
        # As a version, 3.10 is not 3.1.
        plain = kind == NUMBER and "." in low and not found["scale"]
        yield Word(low, low.removesuffix(".0") if plain else f"{amount:.12g}", start, end, kind)
    elif (clitic := _CLITIC.fullmatch(_NO_APOSTROPHE.get(low, low))) and low != "let's":
        stem, middle = _SHORTENED.get(clitic[1], clitic[1]) if clitic[2] == "n't" else clitic[1], start + len(clitic[1])
        rest = (
            "is" if clitic[2] == "'s" and stem in (*lexicon.PRONOUNS, "that") else _SPELT_OUT.get(clitic[2], clitic[2])
        )
        yield from (Word(stem, lexicon.term(stem), start, middle), Word(rest, lexicon.term(rest), middle, end))
    else:
        yield Word(low, lexicon.term(low), start, end)


def _count(text: str) -> float:
    if text[-1].isdigit():
        return float(text.replace(",", ""))
    return 0.5 if text.startswith("half") else sum(_NUMBERS.get(word, 1) for word in re.split("[- ]", text))


def _clock(text: str) -> str:
    if text in ("noon", "midday", "midnight"):
        return "0:00 am" if text == "midnight" else "0:00 pm"
    if part := re.fullmatch(r"(half|quarter) (past|to) (.+)", text):
        hour = int(_count(part[3])) - (part[2] == "to")
        return f"{hour % 12}:{30 if part[1] == 'half' else 15 if part[2] == 'past' else 45}"
    digits = re.findall(r"\d+", text) or [str(int(_count(re.sub(r" ?[ap]\.?m\.?$", "", text))))]
    hour, half = int(digits[0]), re.search(r"([ap])\.?m\.?$", text)
    said = f"{half[1]}m" if half else "pm" if 12 < hour < 24 else ""
    return f"{hour % 12 if hour < 24 else hour}:{':'.join(digits[1:]) or '00'} {said}".strip()


def _joined(words: list[Word], kind: str = "", term: str = "") -> Word:
    low = "_".join(word.low for word in words)
    return Word(low, term or lexicon.term(low), words[0].start, words[-1].end, kind)


def _with_phrases(words: list[Word]) -> list[Word]:
    joined, position = [], 0
    while position < len(words):
        length = 1
        for count in range(_LONGEST_PHRASE, 1, -1) if words[position].low in _PHRASE_STARTS else ():
            some = words[position : position + count]
            # "Is used to" has nothing to do with "used to be".
            passive = some[0].low == "used" and position and lexicon.base_of(words[position - 1].low) in ("be", "get")
            if len(some) == count and "_".join(word.low for word in some) in lexicon.PHRASES and not passive:
                length = count
                break
        joined.append(words[position] if length == 1 else _joined(words[position : position + length]))
        position += length
    return joined


def _with_time_phrases(words: list[Word]) -> list[Word]:
    joined: list[Word] = []
    for word in words:
        if joined and (phrase := _time_phrase(joined, word)):
            count, kind, term = phrase
            joined[len(joined) - count :] = [_joined([*joined[len(joined) - count :], word], kind, term)]
        elif not (word.low == "times" and joined and joined[-1].kind == NUMBER):
            joined.append(word)
    return joined


def _time_phrase(before: list[Word], word: Word) -> tuple[int, str, str] | None:
    """If the word ends one such as "last week" or "every day": how many words come before it, its kind and its term."""
    last, earlier, span = before[-1], before[-2].low if len(before) > 1 else "", word.low in _SPANS
    if (
        last.low in ("last", "next", "this")
        and earlier != "the"
        and (span or word.kind in CALENDAR or word.low in _STRETCHES)
    ):
        return 1, word.kind or DAY, word.term if word.kind else ""
    if word.low == "ago":
        return 1 + (bool(earlier) and last.kind != "duration"), DAY, ""
    if word.low == "an hour" and last.kind in AMOUNTS:
        return 0, OFTEN, "hour"
    if earlier == "every" and (span or word.kind == WEEKDAY) and (last.low == "other" or last.kind == RANK):
        step = "2th" if last.low == "other" else last.term
        return 2, OFTEN, "fortnight" if (step, word.low) == ("2th", "week") else f"{step} {word.term}"
    if last.low == "every" and word.kind == "duration":
        return 1, OFTEN, next((span for span, seconds in _SECONDS.items() if seconds == word.term), word.term)
    if span and last.low in ("a", "an") and not any(each.kind in AMOUNTS for each in before[-4:]):
        return (1, "duration", _SECONDS[word.low]) if word.low in _SECONDS else None
    if span and last.low in ("a", "an", "every", "each", "per"):
        # "Once a week" is "weekly".
        return 1 + (earlier == "once"), OFTEN, word.low
    return None
