"""Slack's export: lists of people and channels, and a folder for each channel with a file for each day."""

import html
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from .items import Item, Json, Options, event, stated
from .recognition import is_slack_list
from .source import Source

_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_SPOKEN = {
    None,
    *"thread_broadcast reply_broadcast file_share file_comment me_message bot_message message_changed".split(),
}
_DAY = r"\d{4}-\d\d-\d\d\.json"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read(source: Source, options: Options) -> Iterator[Item]:
    folder = source.root.resolve()
    if source.is_file and is_slack_list(source.path):
        source = Source(folder)
    elif source.is_file or (source.is_folder and any(source.names(_DAY, 1))):
        # One channel, or one day of it. The lists are a folder up.
        workspace = _Workspace(Source(folder.parent), options)
        for name in source.names(_DAY, 1):
            yield from workspace.day(folder.name, source.values(name))
        return
    workspace = _Workspace(source, options)
    for name in source.names(rf"[^/]+/{_DAY}", 2):
        yield from workspace.day(name.partition("/")[0], source.values(name))


class _Workspace:
    def __init__(self, source: Source, options: Options) -> None:
        def listed(pattern: str) -> Iterator[Json]:
            return (each for name in source.names(rf"(?:{pattern})\.json", 1) for each in source.values(name))

        self._options = options
        self._people = {each["id"]: (_name(each), each.get("tz")) for each in listed("users|org_users")}
        self._channels = {each["id"]: each.get("name") or each["id"] for each in listed("channels|groups|dms|mpims")}
        self._channel_ids = {name: each for each, name in self._channels.items()}

    def day(self, channel: str, messages: Iterator[Json]) -> Iterator[Item]:
        for message in messages:
            if message.get("subtype") not in _SPOKEN:
                self._options.left_out["notices of joining, leaving and the like"] += 1
            else:
                yield self._message(channel, message | message.get("message", {}))

    def _message(self, channel: str, message: Json) -> Item:
        name, zone = self._people.get(message.get("user"), (None, None))
        is_bot = message.get("bot_id") or message.get("subtype") == "bot_message"
        profile = message.get("user_profile") or message.get("bot_profile") or {}
        author = name or _name(profile) or message.get("username") or message.get("user") or message.get("bot_id")
        attached = (each.get("text") or each.get("fallback") or "" for each in message.get("attachments") or ())
        # On a person's message, attachments are previews of links: somebody else's words.
        text = "\n".join(filter(None, [message.get("text"), *(attached if is_bot else ())]))
        files = [each["name"] for each in message.get("files") or () if each.get("name")]
        self._options.left_out["shared files, which the export only links to"] += len(files)
        stamp, thread, edited = message["ts"], message.get("thread_ts"), message.get("edited", {}).get("ts")
        # A channel keeps its id when it is renamed.
        channel_id = self._channel_ids.get(channel, channel)
        return event(
            f"{channel_id}/{stamp}/{edited}",
            html.unescape(_MARKUP.sub(self._plain, text)),
            "tool" if is_bot else "user",
            (_EPOCH + timedelta(microseconds=int(Decimal(stamp) * 1_000_000))).astimezone(_zone(zone)),
            not is_bot,
            author=author,
            session=f"slack:{channel}" + (f"/{thread}" if thread else ""),
            metadata=stated(channel=channel, ts=stamp, thread_ts=thread, edited_ts=edited, files=files),
        )

    def _plain(self, found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if target[0] == "@":
            return "@" + (self._people.get(target[1:], (None,))[0] or label or target[1:])
        if target[0] == "#":
            return "#" + (label or self._channels.get(target[1:]) or target[1:])
        if target[0] == "!":
            return label or "@" + target[1:]
        return f"{label} ({target})" if label and label not in target else target


def _name(person: Json) -> str | None:
    return person.get("real_name") or person.get("profile", {}).get("real_name") or person.get("name")


def _zone(name: str | None) -> tzinfo:
    """The speaker's own, so that "today" means their day."""
    try:
        return ZoneInfo(name) if name else UTC
    except (LookupError, ValueError):
        return UTC
