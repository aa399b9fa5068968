"""Finds where the secrets of a text are: by their own shape, or by the name that introduces them.

Whatever is tried at each place in the text is bounded or consumes what it reads, so time is linear in its length.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.secret_values import Promise, Setting, is_passphrase, is_placeholder, is_secret, promise_of, repeats_name


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


_ARGUMENT = r"""["']?(?P<secret>(?<=")[^"\n]{1,200}|(?<=')[^'\n]{1,200}|[^\s"'`]{1,200})"""
_OPTIONS = r"\b(?:[^\n|;]|(?<=\\)\n){0,300}?\s"
# A kind, its pattern, and hints: a text without one of them in lower case is not searched.
# Where a pattern has the group `secret`, only that is the secret.
_SHAPES = [
    (kind, re.compile(pattern, re.ASCII), hints.split())
    for kind, pattern, hints in (
        (
            "private_key",
            # A header with no key after it is only mentioned. A key that is cut short ends with its last line.
            r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----)[\s\S]){0,300}?"
            r"(?:[A-Za-z\d+/]{20}|(?<=\n)[A-Za-z\d+/=]{8,19}(?=\r?\n)|MII)"
            r"(?:(?:(?!-----)[\s\S])*+-----END [A-Z ]{0,50}-----"
            r"|[\w+/=]*+(?:(?:\s|\\n)++[\w+/=]{20,}+)*+(?:\r?\n[\w+/]++=++)?)",
            "-----begin",
        ),
        (
            "api_key",
            r"\b(?:sk-(?<![\w-]sk-)(?=[\w-]*[\dA-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{20,}"
            r"|A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{30,}|gsk_\w{30,}|xai-\w{30,}|SG\.(?<![\w-]SG\.)[\w-]{16,}\.[\w-]{16,}"
            r"|(?:key_[\da-f]{12}|admin)\.[\w-]{43})",
            "sk- _ akia asia aiza xai- sg. admin.",
        ),
        (
            "token",
            r"\b(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,}"
            r"|hf_[A-Za-z\d]{30,}|npm_[A-Za-z\d]{30,}|pypi-[\w-]{40,}|dop_v1_\w{40,}|ya29\.[\w-]{20,}"
            r"|shp(?:at|ss)_\w{20,}|eyJ(?<![\w-]eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
            "_ glpat- xox xapp- pypi- ya29. eyj",
        ),
        ("webhook", r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})", "hooks.slack"),
        (
            "bearer_token",
            r"(?:[Bb]earer|(?i:authorization)[\"']?: ?[\"']?(?:Basic|Token)) "
            r"(?P<secret>(?=[\w.~+/-]*[\dA-Z])[\w.~+/-]{16,}=*)",
            "bearer authorization",
        ),
        (
            # What follows the colon is a port, not a password, if it is a number that a path or query follows.
            "url_password",
            r"://[^\s/:?#\[\"']{0,200}+:(?!(?:\d{1,5}|(?i:port)|\$\w+|\$?\{\w+\}|<\w+>)[/?#,;)\]\"'])"
            r"(?P<secret>[^\s@\"]{1,200}+(?:@[^\s@/?#\"',]{0,100}+(?=@)){0,5}+)@(?!sha256:)",
            "://",
        ),
        (
            "password",
            rf"\b(?:curl|wget){_OPTIONS}(?:-[a-zA-Z]{{0,4}}u|-U|--(?:proxy-)?user)[ =]?[\"']?[^\s:\"']{{1,100}}:"
            r"(?P<secret>[^\s\"'`]{1,200})",
            "curl wget",
        ),
        ("password", rf"\b(?:mysql(?:dump|admin)?|mariadb){_OPTIONS}-p(?!\d+:){_ARGUMENT}", "mysql mariadb"),
        ("password", rf"\b(?:sshpass -p ?|docker login{_OPTIONS}-p |redis-cli{_OPTIONS}-a ){_ARGUMENT}", "-p -a"),
        ("password", r"\b(?:IDENTIFIED (?:WITH \w+ )?BY|@'[^\s']{1,80}' identified by) '(?P<secret>[^'\n]+)'", "fied"),
    )
]

_STEM = re.compile(r"p(?:ass|w)|secret|token|key|cred")
_NAME_END = re.compile(r"[A-Za-z\d_]{0,40}+(?:[-.](?i:key|token|secret|base|value)\b)?")
_NAME_START = re.compile(r"(?P<name>[\w.-]{0,60}+)(?: (?P<word>[A-Za-z]{1,20}))?")  # Matched on reversed text.
_FILLER = (
    r"(?:actually|still|just|now|currently|really|simply|literally|basically|probably|definitely|always|usually|also"
    r"|already|indeed|apparently|obviously|only|again|exactly|temporarily|maybe|like|um|uh|btw|in\ fact|of\ course"
    r"|i\ think|i\ believe|as\ follows|the\ following|the\ word|this|something\ like|going\ to\ be|gonna\ be"
    r"|[a-z]{3,12}ly(?=,?\ [^\s\d]{1,20}\d))"
)
_TAG = r"(?:</?(?:b|i|em|strong|code|span|td|th|dt|dd|label)>)"
_CLOSE = rf"(?:\\?[\"'`]\]?|[*_]{{1,3}}|{_TAG})"
_OWNER = r"(?:\ (?:for|to|of|on|at|in|i|we)(?:\ [\w.'’@/-]{1,40}+){1,5}?|\ \([^()\n]{1,40}\)|,[a-z ]{1,30},)"
_LINK = re.compile(
    rf"""(?P<element>(?:\ [\w:]+="[^"\n]{{0,80}}"){{0,4}}>\s{{0,40}}+(?:<!\[CDATA\[)?)
    |(?P<assigned>{_CLOSE}{{0,2}}(?::\ ?(?:str|string|String|SecretStr))?[ \t]{{0,60}}+(?:=>|:=|\?=|=(?![=~]))
        [ \t]{{0,60}}+|["']\ (?:value|content)=)
    |(?P<said>{_CLOSE}?{_OWNER}??(?:\ {_FILLER})?
        (?:['’]s|\ (?:(?:(?:is|was|has\ been|got)\ )?(?:{_FILLER}\ )?(?:changed|set|reset|updated)\ to
            |is|was|are|remains|(?:will|should|would|must|might|used\ to)\ be))
        (?:,?\ {_FILLER}\b,?){{0,3}}(?:[ ]?(?::|\.\.\.)\s{{0,4}}+|\ [-–—]\ |\ {{1,3}}+))
    |(?P<labelled>{_CLOSE}{{0,2}}{_OWNER}??[ \t]{{0,60}}+[:：](?!:)(?:[*_]{{1,3}}(?=\s)|{_TAG}){{0,3}}\s{{0,60}}+
        {_TAG}{{0,2}}(?:```\w{{0,10}}\n|[|>]-?\n\s{{0,40}}+|(?:\{{\s{{0,40}}+)?["']?value["']?:\ ?)?)
    |(?P<beside>["'],\ ?(?=["'])|{_CLOSE}{{0,2}}(?:[ \t]{{0,40}}+(?:\||->|→|[-–—](?=\ )|{_TAG})[ \t]{{0,40}}+
        |{_OWNER}??\ (?:to|as)\ |[ \t]{{1,40}}+|(?:\r?\n){{1,2}}+))""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = re.compile(
    r"""[bru]?(?:\\"([^\n"\\]{0,2000}+)\\"|"((?:[^\n"\\]|\\.){0,2000}+)"|'([^\n']{0,2000}+)'|`([^\n`]{0,500}+)`
    |[“‘«]([^\n”’»]{0,200}+)[”’»]|\*\*([^\s*]{1,200}+)\*\*)""",
    re.VERBOSE,
)
_LONGEST_JUDGED = 200
_BARE_LETTER = r"""(?:(?![&;,][\w-]{1,30}=|</|<br|\\n|\]\]>|'(?!\w))[^\s"`])"""
_BARE = re.compile(rf"""["']?({_BARE_LETTER}{{1,{_LONGEST_JUDGED}}}+)""")
_REST_OF_BARE = re.compile(rf"{_BARE_LETTER}*+")
_IN_ELEMENT = re.compile(r"([^<\n]{1,500}?)(?:\]\]>)?\s{0,40}+</")
_CLAUSE_END = (
    r"(?:[.,;!?)]+(?:\s|$)|[.!]?[\"”]|[ \t]*(?:\r?\n|$)|[&;<]|\ +[#(–—-]"
    r"|\ (?:and|but|so|if|btw|now|for|please|thanks|because|though|lol|ok)\b)"
)
_ENDS_CLAUSE = re.compile(_CLAUSE_END)
_ENDS_LINE = re.compile(r"[.,]?[ \t]*(?:\r?\n|$)")
_ENDS_ARGUMENT = re.compile(r"[,)]|;(?!\S)|\ (?:if|or|and|\+|\|\||\?)\ ")
_PASSPHRASE = re.compile(rf"([a-z]{{2,15}}(?:\ [a-z]{{2,15}}){{2,11}}?)(?={_CLAUSE_END})")
_ASIDE = re.compile(r"the (?:same|usual|default)(?: [a-z]{1,12}){0,4}[:,] (\S{6,60}?)[.,]?(?!\S)")
_SAID_BEFORE = re.compile(r"""(?<!\S)["'`]?([^\s"'`]{6,60}+)["'`]? (?:is|as) (?:my|the|our|your) (?:\w+ )?$""")


def find_secrets(text: str) -> list[Secret]:
    """In order, and none overlapping another."""
    # Of all letters, only İ is longer in lower case, which would shift every position after it.
    lower = text.replace("İ", "I").lower()
    found = [*_shaped(text, lower), *_introduced(text, lower)]
    if len(found) < 2:
        return found
    apart: list[Secret] = []
    for secret in sorted(found, key=lambda each: each.start):
        if apart and secret.start < apart[-1].end:
            apart[-1] = apart[-1]._replace(end=max(secret.end, apart[-1].end))
        else:
            apart.append(secret)
    return apart


def _shaped(text: str, lower: str) -> Iterator[Secret]:
    for kind, pattern, hints in _SHAPES:
        for hint in hints:
            if hint in lower:
                for found in pattern.finditer(text):
                    start, end = found.span(pattern.groupindex.get("secret", 0))
                    if not is_placeholder(text[start : min(end, start + _LONGEST_JUDGED)]):
                        yield Secret(start, end, kind)
                break


def _introduced(text: str, lower: str) -> Iterator[Secret]:
    position = 0
    while stem := _STEM.search(lower, position):
        after = _NAME_END.match(text, stem.end())
        before = _NAME_START.match(text[max(0, stem.start() - 82) : stem.start()][::-1])
        assert after and before
        start, position = stem.start() - len(before["name"]), after.end()
        name = text[start:position]
        # The word before tells "API key" from "primary key", and "admin pass" from "boarding pass".
        qualified = before["word"] and not before["name"] and name.isalpha()
        promise = promise_of(f"{before['word'][::-1]} {name}" if qualified else name)
        if promise and (span := _value_after(text, start, position, promise) or _value_before(text, start, position)):
            yield Secret(*span, promise.kind)
            position = max(position, span[1])


def _value_before(text: str, start: int, end: int) -> tuple[int, int] | None:
    """As in "Hunter22 is my password"."""
    if text[start:end].lower() != "password" or not _ENDS_CLAUSE.match(text, end):
        return None
    found = _SAID_BEFORE.search(text, max(0, start - 100), start)
    return found.span(1) if found and is_secret(Promise.PASSWORD, found[1], Setting.BESIDE) else None


def _value_after(text: str, start: int, end: int, promise: Promise) -> tuple[int, int] | None:
    name, opener = text[start:end], text[max(0, start - 1) : start]
    if not (link := _LINK.match(text, end)):
        return None
    at = link.end()
    if link["element"]:
        inside = _IN_ELEMENT.match(text, at) if opener in ("<", ":") else None
        return inside.span(1) if inside and is_secret(promise, inside[1], Setting.LITERAL) else None
    setting = Setting[str(link.lastgroup).upper()]
    if opener == "/" and setting is not Setting.ASSIGNED and name == "passwd":
        return None
    if link[0].startswith(("',", '",')) and text[max(0, start - 2) : start - 1] != "(":
        return None  # The next item of a list, not the second argument of `define("PASSWORD", …)`.
    option = name.startswith("--") and link[0] == " "
    if quoted := _QUOTED.match(text, at):
        span = quoted.span(quoted.lastindex or 0)
        # In `input("Password: ") + "…"` the quote closes a string, and in `password:\n "a": 1` it is the next key.
        if text[span[0] : span[0] + 1] in (" ", ")", ",", ";") or text.startswith(":", quoted.end()):
            return None
        sql = name == "PASSWORD" and link[0] == " "
        if (setting is not Setting.BESIDE or option or sql) and text[at] != "*":
            setting = Setting.LITERAL
        value = text[span[0] : span[1]][:_LONGEST_JUDGED]
        return span if is_secret(promise, value, setting) and not repeats_name(name, value) else None
    if setting in (Setting.SAID, Setting.LABELLED) and promise is Promise.PASSWORD:
        if (aside := _ASIDE.match(text, at)) and is_secret(promise, aside[1], Setting.BESIDE):
            return aside.span(1)
        phrase = _PASSPHRASE.match(text, at)
        words = phrase[1].split() if phrase else []
        if phrase and len(words) >= (3 if name.lower().endswith("phrase") else 4) and is_passphrase(words):
            return phrase.span(1)
    if option and not text.startswith("-", at):
        setting = Setting.LABELLED
    return _bare_value(text, at, name, link[0], promise, setting)


def _bare_value(text: str, at: int, name: str, link: str, promise: Promise, setting: Setting) -> tuple[int, int] | None:
    if not (bare := _BARE.match(text, at)):
        return None
    value = bare[1].rstrip(".,;:)}]?'")
    if "(" in value and bare[1].startswith(")", len(value)):
        value += ")"
    start, end = bare.start(1), bare.start(1) + len(value)
    if bare[0] != bare[1] and value[:1] in ")],;+":
        return None
    if "\n" in link and not (_ENDS_LINE.match(text, end) and "=" not in value.rstrip("=") and not _is_title(value)):
        return None
    if link.endswith((" ", "\t")) and re.fullmatch(r"[A-Za-z_]+(?::|=.*[^=])", bare[1]):
        return None  # The value is blank, and this is the next name.
    if setting is Setting.ASSIGNED:
        alone = not _ENDS_ARGUMENT.match(text, end) or name[0].isupper()
        if link == "=" and name.isupper() and alone and not re.search(r"[(\[]|^[a-z]+\.[a-z.]*[A-Z_]+$", value):
            setting = Setting.LITERAL
    else:
        alone = value.endswith("!") or bool(_ENDS_CLAUSE.match(text, end))
    if is_placeholder(bare[1]) or not is_secret(promise, value, setting, alone):
        return None
    if len(bare[1]) == _LONGEST_JUDGED and (rest := _REST_OF_BARE.match(text, bare.end())):
        end = rest.end()
    return start, end


def _is_title(value: str) -> bool:
    return value.isalpha() and value.istitle()
