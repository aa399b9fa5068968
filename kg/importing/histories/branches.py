"""A conversation branches where a question was edited or an answer regenerated. One path through it is shown."""

from .items import Item, Json


def path_to(leaf: str | None, parents: dict[str, str | None]) -> set[str]:
    found: set[str] = set()
    while leaf is not None and leaf in parents and leaf not in found:
        found.add(leaf)
        leaf = parents[leaf]
    return found


def placed(item: Item, session: str, metadata: Json, is_shown: bool) -> Item:
    item.body |= {"session": session, "metadata": metadata}
    if not is_shown:
        # It was taken back, so it states nothing.
        item.body |= {"session": f"{session}/abandoned", "tags": ["abandoned"]}
        item.interpret = False
    return item
