"""The entry point of `kg`. What a verb needs is imported only when it runs, so that the command starts quickly."""

import io
import os
import sys
from argparse import Namespace

from kg.errors import KgError

from . import history_flags, parser, repository_flags

REFUSED, UNAVAILABLE, INTERRUPTED, PIPE_CLOSED = 1, 3, 130, 141


def _run(arguments: Namespace) -> int:
    if arguments.verb == "serve":
        from .serve import serve

        serve(arguments)
        return 0
    if arguments.verb in repository_flags.VERBS:
        from . import repository_verbs

        return repository_verbs.run(arguments)
    if not (arguments.space or os.environ.get("KG_SPACE")):
        from kg.repository.checkout import space_here

        arguments.space = space_here()
    if arguments.verb == "doctor":
        from . import doctor

        return doctor.run(arguments)
    if arguments.verb == "mcp":
        from ..mcp.stdio import serve_stdio

        serve_stdio(arguments.data, arguments.space)
        return 0

    from . import audit_verbs, curation_verbs, output, transfer_verbs, verbs
    from .connection import Connection

    connection = Connection(arguments)
    if arguments.verb == "import" and transfer_verbs.is_export(arguments.file):
        arguments.verb = "restore"
    if arguments.verb == "import" and (history := history_flags.format_of(arguments)):
        from . import importing_histories

        return importing_histories.run(connection, arguments, verbs.write_fields(arguments), history)
    if arguments.verb == "import":
        from . import importing

        return importing.run(connection, arguments, verbs.write_fields(arguments))
    verb = next(
        getattr(each, arguments.verb)
        for each in (verbs, audit_verbs, curation_verbs, transfer_verbs)
        if hasattr(each, arguments.verb)
    )
    reply, show = verb(connection, arguments)
    (output.as_json if arguments.json else show)(reply)
    sys.stdout.flush()
    return REFUSED if reply.get("ok") is False or reply.get("needs_backup") else 0


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser.build().parse_args()
    try:
        return _run(arguments)
    except BrokenPipeError:
        # Python would complain again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return 0 if arguments.verb == "serve" else INTERRUPTED
    except (KgError, OSError, UnicodeError) as failure:
        from . import output

        error = failure if isinstance(failure, KgError) else KgError(str(failure), code="local_error")
        if arguments.json:
            output.as_json(error.problem or {"code": error.code, "detail": error.detail})
        output.note(f"kg: {error.detail}")
        return UNAVAILABLE if error is failure and error.status >= 500 else REFUSED


if __name__ == "__main__":
    sys.exit(main())
