"""The texts under which an item is indexed and embedded."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from kg import text as analysis
from kg.directory import Directory
from kg.reading import present
from kg.records import Touched, Version
from kg.stores.base import Row


def headed(chunk: str, heading: str | None) -> str:
    return f"{heading}: {chunk}" if heading else chunk


class Wording(NamedTuple):
    text: str
    heading: str | None

    def passages(self) -> Iterator[tuple[int, int, str]]:
        """Each chunk's span in the text, and the chunk under its heading."""
        for start, stop in analysis.chunks(self.text):
            yield start, stop, headed(self.text[start:stop], self.heading)


def of_version(version: Version, marks: Row, sentence: str) -> Wording:
    return Wording(marks.get("text", sentence), sentence if "text" in marks and version.predicate else version.topic)


def of_entity(state: Mapping[str, Any]) -> Wording:
    return Wording(state["name"], ", ".join([*state.get("aliases", ()), *filter(None, [state.get("kind")])]))


def of_event(node: Row) -> Wording:
    return Wording(node["text"], node.get("author"))


def of_change(touched: Touched, directory: Directory) -> set[str]:
    standing = [each for each in touched.versions if each.recorded_to is None]
    wordings = [
        *(of_entity(each.state(directory.known_at)) for each in touched.entities),
        *(of_version(each, each.marks[-1], present.sentence(each, directory)) for each in standing),
        *(of_event(each) for each in touched.events if "text" in each),
    ]
    return {passage for each in wordings for *_, passage in each.passages()}
