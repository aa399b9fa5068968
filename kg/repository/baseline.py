"""A repository in outline, from the names of its files and scripts. No content or command gets into it."""

import hashlib
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from kg.errors import Invalid
from kg.repository.checkout import Checkout
from kg.repository.installation import INSTRUCTIONS
from kg.repository.server import Json, Server

KIND, TOPIC = "baseline", "repository"
_MOST = 40
_LANGUAGES = {
    f".{suffix}": language
    for language, suffixes in (
        each.split(":")
        for each in """C:c C#:cs C++:cc,cpp,cxx CSS:css,scss Clojure:clj Cypher:cypher Dart:dart Elixir:ex,exs
        Erlang:erl Go:go HTML:html Haskell:hs Java:java JavaScript:js,jsx,mjs,cjs Julia:jl Kotlin:kt Lua:lua OCaml:ml
        PHP:php Perl:pl PowerShell:ps1 Python:py R:r Ruby:rb Rust:rs SQL:sql Scala:scala Shell:sh,bash Svelte:svelte
        Swift:swift Terraform:tf TypeScript:ts,tsx,mts Vue:vue Zig:zig""".split()
    )
    for suffix in suffixes.split(",")
}
# Within an ecosystem the first file that is there decides, so lock files come before manifests.
_MANAGERS = [
    dict(each.split(":") for each in line.split())
    for line in """uv.lock:uv poetry.lock:Poetry pdm.lock:PDM Pipfile:Pipenv requirements.txt:pip pyproject.toml:pip
    pnpm-lock.yaml:pnpm yarn.lock:Yarn bun.lock:Bun bun.lockb:Bun deno.json:Deno package.json:npm
    Cargo.toml:Cargo
    go.mod:Go
    pom.xml:Maven build.gradle:Gradle build.gradle.kts:Gradle build.sbt:sbt
    Gemfile:Bundler
    composer.json:Composer
    mix.exs:Mix
    Package.swift:SwiftPM
    pubspec.yaml:pub""".splitlines()
]
_SCRIPTS: dict[str, Callable[[str], Iterable[str]]] = {
    "Makefile": lambda text: re.findall(r"(?m)^(\w[\w-]*) *:(?![:=])", text),
    "justfile": lambda text: re.findall(r"(?m)^@?(\w[\w-]*)(?: [^:\n]*)?:(?!=)", text),
    "package.json": lambda text: json.loads(text)["scripts"].keys(),
    "composer.json": lambda text: json.loads(text)["scripts"].keys(),
    "pyproject.toml": lambda text: tomllib.loads(text)["project"]["scripts"].keys(),
}


def describe(checkout: Checkout) -> str:
    """It has no counts, so that everyday work does not change it."""
    paths = [PurePosixPath(name) for name in checkout.files() if name not in INSTRUCTIONS]
    paths = [path for path in paths if not any(part.startswith(".") for part in path.parts) and not is_env(path.name)]
    folders: dict[PurePosixPath, set[str]] = {}
    for path in paths:
        if len(path.parts) <= 3:
            folders.setdefault(path.parent, set()).add(path.name)
    top = folders.get(PurePosixPath(), set())
    lines: dict[str, Iterable[str | None]] = {
        "Languages": {_LANGUAGES.get(path.suffix.lower()) for path in paths},
        "Package managers": {
            next((manager for name, manager in ecosystem.items() if name in names), None)
            for ecosystem in _MANAGERS
            # A workspace's members use the manager of its root.
            for names in ([top] if top & ecosystem.keys() else folders.values())
        },
        **{f"Scripts in {name}": _scripts(checkout, name) for name in _SCRIPTS if name in top},
        "Folders": {f"{path.parts[0]}/" for path in paths if len(path.parts) > 1},
        "Files at the root": top,
    }
    listed = {title: sorted(filter(None, names)) for title, names in lines.items()}
    return "\n".join(
        ["Baseline of the repository."]
        + [
            f"{title}: {', '.join(names[:_MOST])}{', and more' if len(names) > _MOST else ''}."
            for title, names in listed.items()
            if names
        ]
    )


def is_env(name: str) -> bool:
    return bool(re.search(r"(?i)^\.env|\.env(\.|$)", name))


def _scripts(checkout: Checkout, name: str) -> set[str]:
    try:
        return set(_SCRIPTS[name](checkout.path(name).read_text("utf-8-sig", "replace")))
    except (Invalid, OSError, ValueError, LookupError, TypeError, AttributeError):
        # A manifest with no scripts, or one that is being edited, is no reason to stop.
        return set()


def refresh(server: Server, checkout: Checkout, fields: Json) -> str:
    """Says whether the baseline was `recorded`, `refreshed` or `unchanged`."""
    text = describe(checkout)
    # The service may redact the text, so it is compared by a digest.
    metadata = {"outline": hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]}
    current = server.listing("/memories", None, kind=KIND, topic=TOPIC)["items"]
    if any(each["metadata"] == metadata for each in current):
        return "unchanged"
    memory = {"text": text, "kind": KIND, "topic": TOPIC, "metadata": metadata}
    replaced = {"supersedes": [each["id"] for each in current]}
    server.call("POST", "/memories", {"memories": [memory | replaced], "interpret": False} | fields)
    return "refreshed" if current else "recorded"
