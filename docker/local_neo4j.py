"""Run a command beside a real local Neo4j with Browser, without Docker. Needs Java 17 or 21, and Maven.

Neo4j is GPL-3.0, so it is fetched into a cache and run as a process of its own; none of it ships with Erstwhile.
"""

import argparse
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

VERSION = "5.26.30"
BROWSER_VERSION = "5.24.0"
_POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>erstwhile</groupId><artifactId>local-neo4j</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version></dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{BROWSER_VERSION}</version>
    </dependency>
  </dependencies>
</project>
"""
_CONFIGURATION = """\
server.bolt.enabled=true
server.http.enabled=true
server.bolt.listen_address=127.0.0.1:{bolt}
server.bolt.advertised_address=localhost:{bolt}
server.http.listen_address=127.0.0.1:{http}
server.memory.pagecache.size=1g
dbms.usage_report.enabled=false
client.allow_telemetry=false
"""
_LONGEST_START = 180


def _libraries() -> Path:
    folder = user_cache_path("erstwhile", False) / f"neo4j-{VERSION}"
    if not folder.exists():
        print(f"Fetching Neo4j {VERSION} into {folder} ...", flush=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            Path(work, "pom.xml").write_text(_POM, encoding="utf-8")
            fetch = [_program("mvn"), "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib"]
            subprocess.run(fetch, cwd=work, check=True)
            Path(work, "lib").rename(folder)
    return folder


def _program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"`{name}` was not found. A local Neo4j needs Java 17 or 21, and Maven.")


def _free(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        sys.exit(f"Port {port} is in use. Stop what has it, or set NEO4J_FLAGS='--bolt-port N --http-port M'.")


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(home: Path, bolt: int, http: int) -> Iterator[str]:
    """Neo4j, with its data in `home`, for as long as the block lasts. Gives the password of the user `neo4j`."""
    java = [_program("java"), "-Xmx2g", "-cp", str(_libraries() / "*")]
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    (home / "conf").mkdir(exist_ok=True)
    (home / "conf/neo4j.conf").write_text(_CONFIGURATION.format(bolt=bolt, http=http), encoding="utf-8")
    environment = os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    password_file, log_file = home / "password", home / "console.log"
    with log_file.open("wb") as log:
        if not password_file.exists():
            password = secrets.token_hex(12)
            admin = [*java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", password]
            subprocess.run(admin, env=environment, stdout=log, check=True)
            password_file.write_text(password, encoding="utf-8")
        start = [*java, "org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home / 'conf'}"]
        # In a session of its own, so that Ctrl-C stops the command first and the database after it.
        server = subprocess.Popen(start, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        deadline = time.monotonic() + _LONGEST_START
        while not (_is_open(bolt) and _is_open(http)):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"Neo4j did not start:\n{log_file.read_text(encoding='utf-8')[-2000:]}")
            time.sleep(0.2)
        yield password_file.read_text(encoding="utf-8")
    finally:
        server.terminate()
        server.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--throwaway", action="store_true", help="an empty database on free ports, named in KG_TEST_NEO4J_*"
    )
    parser.add_argument("--bolt-port", type=int, default=7687)
    parser.add_argument("--http-port", type=int, default=7474)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs with KG_NEO4J_URI and KG_NEO4J_PASSWORD set")
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("give a command to run")
    for name in ("SIGTERM", "SIGHUP"):
        signal.signal(getattr(signal, name, signal.SIGTERM), lambda *_: sys.exit(1))
    with ExitStack() as stack:
        if arguments.throwaway:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            bolt, http, prefix = _free(0), _free(0), "KG_TEST_NEO4J"
        else:
            home = user_data_path("erstwhile", False) / "neo4j"
            bolt, http, prefix = _free(arguments.bolt_port), _free(arguments.http_port), "KG_NEO4J"
        password = stack.enter_context(running(home, bolt, http))
        if not arguments.throwaway:
            print(f"Neo4j Browser is at http://localhost:{http}/browser/\n  Connect to bolt://localhost:{bolt}")
            print(f"  Log in as neo4j, with the password {password}\n", flush=True)
        settings = {"URI": f"bolt://127.0.0.1:{bolt}", "PASSWORD": password, "BROWSER": f"http://localhost:{http}"}
        environment = os.environ | {f"{prefix}_{name}": value for name, value in settings.items()}
        command = stack.enter_context(subprocess.Popen(arguments.command, env=environment))
        try:
            return command.wait()
        except KeyboardInterrupt:
            return command.wait()
        finally:
            command.terminate()


if __name__ == "__main__":
    sys.exit(main())
