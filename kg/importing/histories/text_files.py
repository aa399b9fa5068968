"""Which files may be uploaded, and their text."""

import codecs
import re
from typing import IO

from .items import Options

_LARGEST = 5_000_000
_SECRETS = re.compile(
    r"(?:^|/)(?:(?:[^/]*\.)?env(?:rc)?|\.env[._-][^/]*|(?:[^/]*\.)?env\.(?:local|dev\w*|prod\w*|staging|test|bak)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*|(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt|csv))?"
    r"|[^/]*\.(?:pem|key|ppk|tfvars|tfstate))$",
    re.IGNORECASE,
)


def holds_secrets(name: str) -> bool:
    return bool(_SECRETS.search(name))


def text_of(name: str, file: IO[bytes], options: Options) -> str | None:
    if holds_secrets(name):
        why = "env and key files"
    elif len(content := file.read(_LARGEST + 1)) > _LARGEST:
        why = f"files over {_LARGEST // 1_000_000} MB"
    else:
        why = "files that are binary or not Unicode"
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = content.decode("utf-16" if is_wide else "utf-8-sig")
        except UnicodeError:
            text = "\0"
        if "\0" not in text and not text.startswith("%PDF-"):
            return text
    options.left_out[why] += 1
    return None
