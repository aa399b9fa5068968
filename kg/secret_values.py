"""Whether the value that follows a name such as `password` is a secret, or only speaks of one."""

import re
from enum import Enum, auto
from functools import lru_cache

from kg.tokens import count_tokens


class Promise(Enum):
    """What a name says of its value."""

    PASSWORD = auto()  # `db_password`: it may be any word.
    MAYBE_PASSWORD = auto()  # `pass`, `forgot_password`: it must look like one.
    KEY = auto()  # `api_key`, `client_secret`
    TOKEN = auto()  # `token` and `secret`, which are also ordinary words.
    CREDENTIAL = auto()  # Also a degree or a licence.
    MAYBE_KEY = auto()  # `STRIPE_KEY`: it must look random.

    @property
    def kind(self) -> str:
        return "password" if self in (Promise.PASSWORD, Promise.MAYBE_PASSWORD) else "secret"


class Setting(Enum):
    """How a value is tied to its name."""

    LITERAL = auto()  # In quotes, in an element, in JSON or in an environment variable.
    ASSIGNED = auto()  # After `=`, where it may be code.
    LABELLED = auto()  # After a colon, where it may be code or a sentence.
    SAID = auto()  # After "is".
    BESIDE = auto()  # Only next to it.


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "pwd")
_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_VARIANTS = _words(
    """base value val prod production dev development staging stage test live local old new current confirm confirmation
    plain plaintext raw hex b str string primary secondary backup v"""
)
_ASKS_ABOUT = _words(
    """forgot forgotten forget lost reset resets change changed changes requires require required needs need is show
    hide use uses ask prompt remember remembers knows shares shared stores store manages rotates rotated no allow
    min max hashed"""
)
_ACCOUNTS = _words(
    """db database mysql pg postgres redis mongo smtp imap mail email ftp sftp ssh admin root user login wifi proxy auth
    ldap vpn key keystore rabbitmq mqtt"""
)
_OTHER_PASSES = _words("boarding season day bus ski rail gym mountain first second last render test forward backward")
_KEY_OWNERS = _words(
    """api access private secret auth license licence signing encryption master client app session bearer refresh bot
    jwt webhook oauth consumer account subscription shared recovery"""
)
_PUBLIC = _words(
    """public pub publishable primary foreign sort partition cache idempotency object row hash lookup index map dict
    unique composite routing dedup dedupe issue project item record entity order file storage bucket message event
    commit host page next continuation pagination cursor sync eos bos pad unk sep cls mask stop design the a this
    that each"""
)


@lru_cache(maxsize=4096)
def promise_of(name: str) -> Promise | None:
    """What a name such as `DB_PASS`, `apiKey` or `Stripe key` introduces, if it may be a secret."""
    words = [word.lower() for word in _NAME_WORDS.findall(name)]
    while words and words[-1] in _VARIANTS:
        words.pop()
    if not words or name.lower().endswith("1password"):
        return None
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    variable = name.isupper() and "_" in name
    if last.endswith(_PASSWORDS) or (before == "pass" and last in ("word", "phrase")):
        return Promise.MAYBE_PASSWORD if " " not in name and _ASKS_ABOUT.intersection(words) else Promise.PASSWORD
    if last in ("pass", "pw") or (last.endswith("pass") and last[:-4] in _ACCOUNTS):
        if before in _OTHER_PASSES:
            return None
        return Promise.PASSWORD if variable or (before or last[:-4]) in _ACCOUNTS else Promise.MAYBE_PASSWORD
    if last == "passwords":
        return Promise.MAYBE_PASSWORD
    if last in ("credential", "credentials", "creds"):
        return Promise.CREDENTIAL
    for noun in ("key", "token", "secret", "keys", "tokens", "secrets"):
        if last.endswith(noun):
            owner = last.removesuffix(noun) or before
            if owner in _KEY_OWNERS:
                return Promise.TOKEN if noun.endswith("s") else Promise.KEY
            if not last.startswith(noun):
                return None
            if noun.startswith("key"):
                return Promise.MAYBE_KEY if owner and owner not in _PUBLIC else None
            if owner in _PUBLIC and "token" in noun and owner not in ("the", "a", "this", "that"):
                return None
            return Promise.KEY if variable and not noun.endswith("s") else Promise.TOKEN
    return None


_SECRET_WORD = r"(?i:pass|pwd|pw\b|secret|token|key|cred)"
_PLACEHOLDER = re.compile(
    rf"""\[redacted.*|\$\{{.*|\$\(.*|\{{[{{%].*|\#\{{.*|%\(\w+\)s|%[sdrv]|%\w+%|<.*>|<[A-Za-z_-]+|\{{[\w.\[\]'"]*(?:![rs])?\}}?
    |\[[A-Za-z _-]*\]?|\$[A-Z][A-Z_]*\d?|\$[A-Z\d]+_[A-Z\d_]+|\$\d|\$env:\w+|[$:@](?=.*{_SECRET_WORD})[A-Za-z_>.-]+
    |[\W_]+|(?:[A-Za-z]+[-_])*(?:[xX*•]{{3,}}+[-_]?)++|.{{0,8}}(?:\.\.\.|…)
    |(?i:(?:your|insert|enter|replace)[\w -]*(?:password|key|token|secret|here|me)|[a-z_-]+[_-]here)""",
    re.VERBOSE,
)
_LOCATION = re.compile(
    r"""[a-z][a-z\d+.-]*://.*|www\..*|arn:.*|(?:~|\.\.?)[/\\].*|[A-Za-z]:[\\/].*
    |/(?:[a-z._-]+|Users|Volumes|Library)/.*|/(?:tmp|root|home|app|opt|srv|var|etc|usr|work)
    |[\w.@+-]+\.(?:com|org|net|edu|gov|io|dev)(?:/.*)?|[\w./-]+\.(?:txt|json|ya?ml|pem|env|key|md|py|kdbx|toml|conf)""",
    re.VERBOSE,
)
_TERM = (
    r"(?:base|sha|md|aes|rsa|utf|hs|rs|es|ed|erc|bip|wpa|pkcs|rot|oauth|pbkdf|argon|fido|tls|x|v|rfc|iso)"
    r"-?\d{1,5}(?:id|i|d)?|[12]fa|1password|auth0|k8s|s3|hmac"
    r"|\d{1,4}(?:-\d{1,3})?[+-]?(?:bits?|bytes?|char(?:acter)?s?|digits?|letters?|words?"
    r"|seconds?|minutes?|hours?|days?|weeks?|months?|years?|factor|step)"
)
_TECHNICAL = re.compile(
    rf"""(?:[a-z]+-)?(?:{_TERM})(?:url)?(?:[-/_](?:[a-z]+|{_TERM}))*|\d{{1,3}}(?:[-+.]\d{{0,3}})?(?:[smhdx%]|st|nd|rd|th)?
    |\d{{4}}-\d\d-\d\d(?:[T\ ][\d:.+Z-]+)?|\d\d?[/.]\d\d?[/.]\d{{2,4}}|\d\d?(?::\d\d)?[ap]m|v?\d+\.\d+\.\d+|n/a""",
    re.IGNORECASE | re.VERBOSE,
)
_CALL = re.compile(
    r"[&*$!]?[A-Za-z_]\w*+(?:(?:\??\.|->|::)\w++)*+!?(?:[(\[](?!\d+[)\]]?[!@#$%\w]*$)|<[A-Za-z]|\[\d\]?$)"
)
_ATTRIBUTE = re.compile(r"[&*$]?[A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)++!?")
_VARIABLE = re.compile(r"[&*$]?(?:_*[A-Za-z]+(?:_[A-Za-z]+)+|[a-z]+(?:[A-Z][a-z]+)+)|[$_][a-z]+")
_TYPE = re.compile(r"(?:[A-Z]{1,2}[a-z]+)+(?:Password|Token|Key|Secret|Str|String|Bytes|Type|Field|Hash|Input)")
_MENTIONS_INPUT = re.compile(rf"{_SECRET_WORD}|(?i:hash|input|value|user|field|text|data|form)")
_NAMES_A_SECRET = re.compile(rf"[\w.>$-]*{_SECRET_WORD}(?i:word|phrase|entials?)?(?:_?[A-Za-z]*|\d)")
_PLAIN = re.compile(r"[^\W\d_]++(?:[-'’/][^\W\d_]++)*+")
_PIECES = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_SLUG = re.compile(r"[A-Za-z]++\d{0,3}+(?:[-_./:](?:[A-Za-z]++\d{0,3}+|\d{1,4}+))++")
_AMOUNT = re.compile(r"[$€£]?[\d.,]+[A-Za-z]{0,3}(?:/[a-z]+)?")
_ACCOUNT = re.compile(r"[\w.@-]+ ?[:/] ?(\S+)")

# Even in quotes, these are not passwords.
_STATES = _words(
    """none null nil undefined true false yes no on off str string text bytes int bool boolean any required optional
    hidden masked redacted unknown unchanged unset empty expired enabled disabled changed reset set missing invalid
    incorrect weak strong encrypted hashed tbd todo secretstr securestring"""
)
_GRAMMAR = _words(
    """a an the in on at for not no now also still too very only just that this these those what which who how why when
    where whatever my your our his her their its i you he she it we they me us them there here is are was were be been
    being am do does did has have had can cannot could must should shall will would may might and or but if so as of to
    by than then about with without from between under over inside outside within behind above below into via per
    after before until since because like always never often once again already ever all any some each every both
    either neither more most less least much many such one something nothing anything everything somewhere nowhere
    mine yours ours theirs hers up down out away back please else other another quite rather pretty way kinda"""
)
# What a password is said to be, and what is said under the heading "Password".
_DESCRIPTIONS = (
    _STATES
    | _GRAMMAR
    | _words(
        """same wrong right correct valid long short good bad fine ok okay safe unsafe secure insecure blank new old
        sent kept known mandatory secret private public different ready complex simple easy hard gone lost stolen
        forgotten written shown given taken chosen broken frozen important necessary case unique random temporary due
        great awful poor lame dumb stupid silly crap garbage rubbish trash junk toast stale dead live fresh stuck
        obsolete current permanent absent present blocked plain plaintext cleartext clear numeric alphanumeric
        lowercase uppercase similar common standard default tricky lengthy huge tiny big small solid decent enough
        better worse best worst weaker stronger longer shorter safer easier harder overdue overkill unclear elsewhere
        online offline next last first done made built read held put left found key paramount critical crucial vital
        bcrypt scrypt argon ascii unicode hex hash salt vault bitwarden lastpass keepass keychain dashlane
        length policy policies rule rules strength expiry history age hint tips help manager managers field format
        storage reuse recovery change update check security hygiene minimum maximum min max character characters
        digits letters numbers symbols words days see ask use enter type click contact choose try call forgot
        password passwords passphrase username user email login account name value input error failure success sorry
        thanks note notes example status prompt page link form screen problem issue support audit
        time requires needs flag option options argument parameter
        return raise pass break continue await async function lambda yield self var let const varchar char"""
    )
)
_RULE_WORDS = _words(
    "password passwords must should required characters enter invalid incorrect cannot please least see stored ask"
)
_ENDING = re.compile(r"(?:ed|ing|ly|[ai]ble|ive|less|ful|ous|al|ic|[st]ions?|ments?|ity|ness|[ae]n[ct]e?|[ao]ry)$")
_PREFIX = re.compile(r"^(?:un|re|in|non|pre|mis|over|auto|de)")


def _is_common(word: str) -> bool:
    """The tokeniser's vocabulary serves as a dictionary: a common word is one token."""
    return len(word) > 2 and count_tokens(" " + word.lower()) == 1


def is_coined(word: str) -> bool:
    """True of letters that make no familiar word, such as "letmein"."""
    return len(word) >= 7 and word.isascii() and word.isalpha() and count_tokens(" " + word.lower()) >= 3


def _describes(word: str) -> bool:
    """True of "expired", "rotation" and "case-sensitive", but not of "iloveking" or "swordfish"."""
    word = word.lower()
    if word in _DESCRIPTIONS or "'" in word or "’" in word:
        return True
    if len(parts := re.split("[-/]", word)) > 1:
        return (
            _describes(parts[-2 if parts[-1] == "ish" else -1]) if len(parts) < 4 else _GRAMMAR.issuperset(parts[1:-1])
        )
    if len(word) > 24 or not (ending := _ENDING.search(word)) or ending.start() < 3:
        return False
    stem = word[: ending.start()]
    forms = (word, stem, stem + "e", stem + "ed", stem.removesuffix("i") + "y", stem.removesuffix(stem[-2]))
    return any(_is_common(form) or _is_common(_PREFIX.sub("", form)) for form in forms)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def repeats_name(name: str, value: str) -> bool:
    """As a constant does: `EXPIRED_TOKEN = "expired_token"`."""
    words = _NAME_WORDS.findall(value.lower())
    return len(words) > 1 and not re.search(r"\d", value) and set(words) <= set(_NAME_WORDS.findall(name.lower()))


def is_passphrase(words: list[str]) -> bool:
    """Words with no grammar between them."""
    return _GRAMMAR.isdisjoint(words) and not words[0].endswith("ed") and sum(map(_describes, words)) <= len(words) // 4


def _is_code(value: str, promise: Promise, setting: Setting) -> bool:
    if _CALL.match(value) or _TYPE.fullmatch(value):
        return True
    if _ATTRIBUTE.fullmatch(value):
        return not _looks_random(value) and (not re.search(r"\d\d", value) or bool(_NAMES_A_SECRET.fullmatch(value)))
    if _VARIABLE.fullmatch(value):
        if promise is Promise.PASSWORD and setting is Setting.LABELLED and value.isalpha():
            return bool(_MENTIONS_INPUT.search(value))
        return not _looks_random(value)
    return promise is not Promise.PASSWORD and value.isidentifier() and value.isalpha() and len(value) < 16


def _looks_random(value: str) -> bool:
    if len(value) < 16 or " " in value or _SLUG.fullmatch(value):
        return False
    pieces = _PIECES.findall(value)
    return len(pieces) >= 5 and sum(map(len, pieces)) < 3.6 * len(pieces) + 4 * sum(map(str.isdigit, pieces))


def _looks_like_password(value: str) -> bool:
    """Letters with a digit or a symbol that no word has."""
    core = value.rstrip("!?")
    return (
        len(value) >= 6
        and " " not in value
        and bool(re.search(r"[^\W\d_]", core) and re.search(r"[\d@#$%^&!]", core))
        and not (core.isupper() and _SLUG.fullmatch(core))
    )


def is_secret(promise: Promise, value: str, setting: Setting, alone: bool = True) -> bool:
    """`alone` says that no sentence or call goes on after the value."""
    if not value or is_placeholder(value) or _LOCATION.fullmatch(value) or _TECHNICAL.fullmatch(value):
        return False
    if setting not in (Setting.LITERAL, Setting.SAID) and _is_code(value, promise, setting):
        return False
    if promise is Promise.PASSWORD:
        return _is_password(value, setting, alone)
    if promise is Promise.MAYBE_PASSWORD:
        return setting is not Setting.BESIDE and _looks_like_password(value) and not _AMOUNT.fullmatch(value)
    if promise is Promise.CREDENTIAL and (account := _ACCOUNT.fullmatch(value)):
        return _looks_like_password(account[1]) and not account[1].isupper()
    if promise is Promise.CREDENTIAL:
        return _looks_random(value) and not (value.isupper() and "-" in value)
    if promise is Promise.MAYBE_KEY or setting is Setting.BESIDE:
        return _looks_random(value)
    if len(value) < 8 or " " in value:
        return False
    if promise is Promise.TOKEN:
        shaped = alone and _looks_like_password(value) and not _SLUG.fullmatch(value)
        return shaped or _looks_random(value) or (len(value) >= 24 and value.isalpha() and value.isascii())
    if setting is Setting.LITERAL:
        return value.lower() not in _STATES and not (value.isupper() and _VARIABLE.fullmatch(value))
    if _PLAIN.fullmatch(value):
        return len(value) >= 16 and not _describes(value) and (value.isalpha() or setting is not Setting.SAID)
    return _looks_like_password(value) or _looks_random(value) or (len(value) >= 12 and bool(re.search(r"\d", value)))


def _is_password(value: str, setting: Setting, alone: bool) -> bool:
    if setting is Setting.LITERAL:
        words = value.lower().rstrip(".!").split()
        if len(words) > 1:
            return _RULE_WORDS.isdisjoint(words) and not _STATES.issuperset(set(words) - _GRAMMAR or {"?"})
        return bool(words) and words[0] not in _STATES and value != "Password"
    if value.isdigit():
        return len(value) >= 6 or (len(value) >= 4 and alone and setting is not Setting.BESIDE)
    if setting is Setting.BESIDE:
        return _looks_like_password(value)
    word = value.rstrip("!?").strip("*_(")
    if _PLAIN.fullmatch(word):
        return len(word) >= 3 and (alone or is_coined(word)) and not _describes(word)
    return len(value) >= 4 and value.isprintable() and (value.isascii() or _looks_like_password(value))
