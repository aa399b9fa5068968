"""What the command, the Python client and MCP add to a bare HTTP call: `python -m benchmarks.clients`."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import anyio.from_thread
import httpx
import mcp

import kg
from benchmarks import doors
from benchmarks.core import block
from benchmarks.doors import medians, print_table

_KG = str(Path(sys.executable).with_name("kg"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, doors.served(Path(folder), doors.NO_MODEL) as (rest, _):
        for batch in block(0):
            rest("add_knowledge", {"claims": batch})
        url = f"http://127.0.0.1:{rest.port}"
        environment = os.environ | {"KG_URL": url, "KG_KEY": rest.key, "KG_SPACE": rest.space}
        run = partial(subprocess.run, env=environment, check=True, capture_output=True)
        floor, command = medians(
            [lambda _: run([sys.executable, "-c", "import httpx"]), lambda n: run([_KG, "recall", f"Person {n}"])],
            20,
            2,
        )
        print(f"`kg recall` {command:.0f} ms, `import httpx` {floor:.0f} ms: {command / floor:.2f}x\n")

        bare = httpx.Client(
            base_url=f"{url}/v1/spaces/{rest.space}", headers={"Authorization": f"Bearer {rest.key}"}, trust_env=False
        )
        client = kg.Client(url, rest.key, space=rest.space)
        editor = mcp.Client(mcp.StdioServerParameters(command=_KG, args=["mcp"], env=environment))
        with anyio.from_thread.start_blocking_portal() as portal, portal.wrap_async_context_manager(editor):

            def tool(name: str, **arguments: str) -> None:
                if portal.call(editor.call_tool, name, arguments).is_error:
                    raise RuntimeError(name)

            times = {
                "as-of": medians(
                    [
                        lambda n: bare.get("/knowledge", params={"subject": f"Person {n}"}).json(),
                        lambda n: client.find_knowledge(subject=f"Person {n}"),
                        lambda n: tool("as_of", subject=f"Person {n}"),
                    ],
                    200,
                    400,
                ),
                "recall": medians(
                    [
                        lambda n: bare.post("/recall", json={"query": f"Person {n}"}).json(),
                        lambda n: client.recall(query=f"Person {n}"),
                        lambda n: tool("recall", query=f"Person {n}"),
                    ],
                    200,
                    100,
                ),
                "remember": medians(
                    [
                        lambda n: bare.post("/remember", json={"text": f"a{n}"}).json(),
                        lambda n: client.remember(text=f"b{n}"),
                        lambda n: tool("remember", text=f"c{n}"),
                    ],
                    200,
                    200,
                ),
            }
    rows = [
        [name, f"{floor:.2f}", f"{python:.2f} ({python / floor:.2f}x)", f"{tools:.2f} (+{tools - floor:.2f})"]
        for name, (floor, python, tools) in times.items()
    ]
    print_table(["ms", "bare httpx", "Python client", "MCP over stdio"], rows)


if __name__ == "__main__":
    main()
