"""The two ways in that tests use: operations called in process, and a `kg serve` process."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path

import httpx

from kg.engine import ADMIN, Call
from kg.operations import OPERATIONS

KG = str(Path(sys.executable).with_name("kg"))
ADMIN_KEY = "the-admin-key-of-the-tests"
# Only the tests of vectors need a model.
NO_MODEL = {"KG_EMBEDDING_MODEL": "off"}


def new_name():
    return f"test-{uuid.uuid4().hex[:12]}"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def clean_environment(**settings):
    return {name: value for name, value in os.environ.items() if not name.startswith("KG_")} | NO_MODEL | settings


def claim(subject, predicate, target=None, valid_from=None, valid_to=None, **more):
    fields = {"object": target, "valid_from": valid_from, "valid_to": valid_to}
    return {"subject": subject, "predicate": predicate} | {k: v for k, v in fields.items() if v is not None} | more


def said(quote, subject, predicate, target, **more):
    """A claim as a language model gives it."""
    return {"message": 1, "quote": quote, "subject": subject, "predicate": predicate, "object": target, **more}


def extraction(*claims, memories=()):
    return {"claims": list(claims), "memories": list(memories)}


class Space:
    """A new space. Each operation is a method that takes its fields and gives its reply as JSON would."""

    def __init__(self, engine, name=None, **settings):
        self.engine, self.name, self.caller = engine, name or new_name(), ADMIN
        self.put_space(**settings)

    def __getattr__(self, operation):
        if operation not in OPERATIONS:
            raise AttributeError(operation)
        call = Call(self.engine, self.caller, self.name)
        return lambda **fields: OPERATIONS[operation](call, fields).model_dump(mode="json", by_alias=True)

    def in_console(self):
        same = Space(self.engine, self.name)
        same.caller = replace(ADMIN, in_console=True)
        return same

    def say(self, *claims, **fields):
        return self.add_knowledge(claims=list(claims), **fields)

    def remember(self, text, **fields):
        return self.add_memories(memories=[{"text": text, **fields}])

    def values(self, subject, predicate=None, **fields):
        items = self.find_knowledge(subject=subject, predicate=predicate, **fields)["items"]
        return sorted((item["value"] if item["object"] is None else item["object"] for item in items), key=str)

    def all_pages(self, operation, field="items", **fields):
        page = getattr(self, operation)(**fields)
        found = page[field]
        while page["next"]:
            page = getattr(self, operation)(**fields, cursor=page["next"])
            found += page[field]
        return found


class Server:
    def __init__(self, data, environment, *flags, command=(KG,), cwd=None):
        self.data = data
        self.process = subprocess.Popen(
            [*command, "serve", "--data", str(data), "--port", "0", *flags],
            env=clean_environment(KG_ADMIN_KEY=ADMIN_KEY) | environment,
            stdout=subprocess.PIPE,
            text=True,
            cwd=cwd,
        )
        greeting = self.process.stdout.readline()
        assert "is serving" in greeting, "the server did not start"
        self.url = re.search(r"http://\S+", greeting)[0]
        self.console_link = self.process.stdout.readline().split()[-1]
        self.http = self.client(ADMIN_KEY)

    def client(self, key, path=""):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url + path, headers=headers, timeout=120, trust_env=False, verify=False)

    def space(self, name=None, **settings):
        """An admin's client for a new space, whose name it has as `.space`."""
        name = name or new_name()
        self.http.put(f"/v1/spaces/{name}", json=settings).raise_for_status()
        client = self.client(ADMIN_KEY, f"/v1/spaces/{name}")
        client.space = name
        return client

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=60)


def run_kg(words, environment, code=0):
    done = subprocess.run([KG, *map(str, words)], env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == code, done.stderr or done.stdout
    assert "Traceback" not in done.stderr
    return done


class Command:
    """Runs `kg` against a server, in a space of its own. Further keywords are settings."""

    def __init__(self, server):
        self.space = new_name()
        self.settings = {"KG_URL": server.url, "KG_KEY": ADMIN_KEY, "KG_SPACE": self.space}

    def __call__(self, *words, code=0, **settings):
        return run_kg(words, clean_environment(**self.settings | settings), code)

    def json(self, *words, **settings):
        return json.loads(self(*words, "--json", **settings).stdout)


def answers(space, **known):
    """All that a space holds over valid time, without the ids and record times that a change and its undo leave."""

    def rows(items, *fields):
        return sorted(str([each.get(name) for name in fields]) for each in items)

    versions = [
        each for kind in ("knowledge", "memory") for each in space.all_pages("get_timeline", type=kind, **known)
    ]
    found = {
        "versions": rows(versions, "text", "valid_from", "valid_to", "kind", "tags", "contested"),
        "events": rows(space.find_events(**known)["items"], "text", "occurred_at"),
        "held": rows(space.find_held(**known)["items"], "text", "subject", "object"),
        "conflicts": rows(space.find_conflicts(**known)["items"], "kind", "predicate"),
    }
    for entity in space.find_entities(**known)["items"]:
        mentioning = [
            each
            for listed in (space.find_memories, space.find_events)
            for each in listed(entity=entity["id"], **known)["items"]
        ]
        # A name that was once used stays an entity.
        if mentioning or entity["members"] or entity["valid_from"]:
            found[entity["name"]] = rows(mentioning, "text"), entity["members"], entity["period"]
    return found
