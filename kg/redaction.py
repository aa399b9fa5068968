"""Replaces keys, tokens and passwords in a request, before anything of it is stored or sent to a model."""

import re
from typing import Any

from pydantic import BaseModel

from kg.schemas.replies import Redaction

_NAMED = (
    r"pass(?:word|wd|phrase|code)|pwd|secret|token|credentials?"
    r"|(?:api|access|private|secret|auth|license|signing)[ _-]?key"
)
# Where a pattern has the group `secret`, only that is replaced.
_FORMS = {
    "private_key": r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|\Z)",
    "api_key": r"\b(?:sk-(?<![\w-]sk-)(?=[\w-]*[\dA-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|whsec_\w{20,}"
    r"|A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{30,}|gsk_\w{30,}|xai-\w{30,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|(?:key_[\da-f]{12}|admin)\.[\w-]{43})",
    "token": r"\b(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abeprs]-[\w-]{10,}|xapp-[\w-]{10,}"
    r"|hf_[A-Za-z\d]{30,}|npm_[A-Za-z\d]{30,}|pypi-[\w-]{40,}|dop_v1_\w{40,}|ya29\.[\w-]{20,}|shp(?:at|ss)_\w{20,}"
    r"|eyJ(?<![\w-]eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    "webhook": r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})",
    "bearer_token": r"(?:[Bb]earer|(?i:authorization)[\"']?: ?[\"']?(?:Basic|Token)) "
    r"(?P<secret>(?=[\w.~+/-]*[\dA-Z])[\w.~+/-]{16,}=*)",
    "url_password": r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,200})@",
}
_PATTERNS = [(kind, re.compile(pattern, re.ASCII)) for kind, pattern in _FORMS.items()]
_ASSIGNED = re.compile(
    rf"""(?P<name>{_NAMED})\b(?P<link>["']?[ \t]{{0,3}}(?:=>|:=|[:=])[ \t]{{0,3}}
        |(?:\ (?:for|to|of|on)(?:\ [\w.'’@-]{{1,40}}){{1,4}}?)?
            \ (?:is|was|are|(?:(?:is|was|has\ been)\ )?(?:changed|set|reset)\ to|to)(?:\ now)?:?\ |\ )
        (?:(?P<quote>["'`“])(?P<quoted>[^\n"'`”]{{1,200}})["'`”]|(?P<bare>[^\s"'`]{{1,500}}))""",
    re.IGNORECASE | re.VERBOSE,
)
_SECRET_NAME = re.compile(rf"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:{_NAMED})$")
# Without one of these in it, a text holds nothing that the patterns find.
_HINTS = re.compile(r"[-_:.][\w/-]|KIA|SIA|AIza|(?i:pass|pwd|secret|key|token|credential|bearer)")
_PLACEHOLDER = re.compile(
    r"\[redacted|[$<{%*]|os\.|process\.|env\b|\w+[(\[]|(?:none|null|true|false|str|string)$", re.IGNORECASE
)
# What a password is said to be, as opposed to what it is.
_DESCRIPTIONS = frozenset(
    """a an the in on at for not no now also still too very only just that this what my your our his her their its same
    wrong right correct incorrect valid invalid weak strong long short good bad fine safe secure insecure empty blank
    new old set reset sent kept known unknown optional mandatory secret private public different available ready complex
    simple easy hard gone lost stolen forgotten written hidden shown visible important necessary case always never
    probably about with from between under being at least unique random temporary sensitive due up none""".split()
)
_IDENTIFIERS = frozenset({"id", "ids", "sources", "supersedes", "idempotency_key", "cursor", "import_id", "ingestion"})


def _mark(kind: str) -> str:
    return f"[redacted {kind.replace('_', ' ')}]"


def _is_secret(name: str, value: str, link: str, quoted: bool) -> bool:
    if _PLACEHOLDER.match(value):
        return False
    mixed = any(map(str.isdigit, value)) and not value.isdigit()
    if not name.lower().startswith(("pass", "pwd")):
        # "Token" and "secret" are also ordinary words.
        assigned = "=" in link or (quoted and ":" in link)
        return (
            len(value) >= 8
            and " " not in value
            and (mixed or (assigned and not value.isdigit()))
            and (link != " " or len(value) >= 16)
        )
    if link in (" ", " to "):
        return mixed and len(value) >= 6
    described = value.lower() in _DESCRIPTIONS or (
        value.replace("-", "").isalpha() and value.endswith(("ed", "ing", "ly", "able", "sensitive"))
    )
    return quoted or "=" in link or not (described or (value.isdigit() and len(value) < 4))


def redact(text: str, kinds: list[str]) -> str:
    """The text without its secrets, whose kinds are added to `kinds`."""
    if not _HINTS.search(text):
        return text

    def known(found: re.Match[str], kind: str) -> str:
        start, end = found.span("secret" if "secret" in found.re.groupindex else 0)
        if _PLACEHOLDER.match(found.string, start, end):
            return found[0]
        kinds.append(kind)
        return found.string[found.start() : start] + _mark(kind) + found.string[end : found.end()]

    def assigned(found: re.Match[str]) -> str:
        value = found["quoted"] or found["bare"].rstrip(".,;:)}]")
        if not value or not _is_secret(found["name"], value, found["link"], bool(found["quote"])):
            return found[0]
        kinds.append("password" if found["name"].lower().startswith(("pass", "pwd")) else "secret")
        start = found.start("quoted" if found["quote"] else "bare") - found.start()
        return found[0][:start] + _mark(kinds[-1]) + found[0][start + len(value) :]

    for kind, pattern in _PATTERNS:
        text = pattern.sub(lambda found: known(found, kind), text)  # noqa: B023
    return _ASSIGNED.sub(assigned, text)


def redact_request(request: BaseModel) -> list[Redaction]:
    """Changes the request in place."""
    found: list[Redaction] = []
    _clean(request, "", found)
    return found


def _clean(value: Any, path: str, found: list[Redaction], name: str = "") -> Any:
    if type(value) is str:
        kinds: list[str] = []
        if (
            name
            and (secret := _SECRET_NAME.search(name))
            and value
            and _is_secret(secret[0].lstrip("_- "), value, "=", True)
        ):
            value, kinds = _mark("secret"), ["secret"]
        value = redact(value, kinds)
        found += [Redaction(field=path, kind=kind) for kind in dict.fromkeys(kinds)]
    elif isinstance(value, BaseModel):
        fields = vars(value)
        for key in value.model_fields_set - _IDENTIFIERS:
            # A claim's predicate is the name of its value.
            called = fields.get("predicate") or "" if key in ("value", "object") else ""
            fields[key] = _clean(fields[key], f"{path}.{key}" if path else key, found, called)
    elif type(value) is list:
        return [_clean(each, f"{path}[{position}]", found, name) for position, each in enumerate(value)]
    elif type(value) is dict:
        return {redact(key, []): _clean(each, path, found, key) for key, each in value.items()}
    return value
