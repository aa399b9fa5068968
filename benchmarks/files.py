"""Real tables: `kg import` into a new space, and then reads through REST about subjects drawn from what it loaded."""

import random
import shlex
import subprocess
import tempfile
from pathlib import Path

from benchmarks import doors
from benchmarks.doors import KG, Rest, medians, print_table, seconds

_ROUNDS = 200


def _row(rest: Rest, words: list[str]) -> list[str]:
    command = [KG, "import", *words]
    taken = seconds(lambda: subprocess.run(command, env=rest.environment, check=True, capture_output=True))
    doors.wait_for_vectors(rest)
    facts = doors.every_fact(rest)
    drawn = random.Random(0).choices(facts, k=2 * _ROUNDS)
    times = medians(
        [
            lambda n: rest("find_knowledge", {"subject": drawn[n]["subject_id"], "valid_at": drawn[n]["valid_from"]}),
            lambda n: rest("get_timeline", {"subject": drawn[n]["subject_id"]}),
            lambda n: rest("get_lineage", {"id": drawn[n]["id"]}),
            lambda n: rest("recall", {"query": drawn[n]["text"], "valid_at": drawn[n]["valid_from"]}),
        ],
        _ROUNDS,
        _ROUNDS,
    )
    return [f"`{Path(words[0]).name}`", f"{len(facts):,}", f"{taken:.1f}", *map(doors.figure, times)]


def measure(store: str, imports: list[str]) -> None:
    """Each import is a file and its flags, as a shell would split them."""
    with tempfile.TemporaryDirectory() as folder, doors.served(Path(folder), doors.stores()[store]) as (rest, _):
        rows = [_row(Rest(rest.port, rest.key), shlex.split(each)) for each in imports]
    print(f"### Files: {store}\n")
    print_table(["File", "Facts", "Import, s", "As-of, ms", "Timeline, ms", "Lineage, ms", "Recall, ms"], rows)
