"""An OpenAI-compatible endpoint on loopback that answers as a test or a benchmark tells it to."""

import base64
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

import numpy as np

_VECTORS = np.random.default_rng(0).normal(size=(4096, 384)).astype(np.float32)


def _ready_vectors(request: dict[str, Any]) -> bytes:
    """They mean nothing, and serve to time what is done with a vector."""
    vectors = [base64.b64encode(_VECTORS[hash(text) % len(_VECTORS)].tobytes()).decode() for text in request["input"]]
    data = [{"index": index, "embedding": each} for index, each in enumerate(vectors)]
    return json.dumps({"data": data}).encode()


class ScriptedModel:
    """Each of `answers` is used once: an object, a text as it is, an HTTP status, or a function of the request."""

    def __init__(self) -> None:
        self.answers: list[Any] = []
        self.otherwise: Any = {"claims": [], "rulings": []}
        self.requests: list[dict[str, Any]] = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if self.path.endswith("/embeddings"):
                    status, body = 200, _ready_vectors(request)
                else:
                    model.requests.append(request | {"key": self.headers["Authorization"]})
                    status, reply = model.reply_to(request)
                    body = json.dumps(reply).encode()
                with suppress(OSError):  # Its caller may have been killed.
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.settings = {"KG_LLM_URL": f"http://127.0.0.1:{self._server.server_port}/v1", "KG_LLM_MODEL": "scripted"}
        self.embedding_settings = {"KG_EMBEDDING_URL": self.settings["KG_LLM_URL"], "KG_EMBEDDING_MODEL": "ready"}

    def reply_to(self, request: dict[str, Any]) -> tuple[int, Any]:
        answer = self.answers.pop(0) if self.answers else self.otherwise
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, int):
            answer = answer, "refused"
        if isinstance(answer, tuple):
            return answer[0], {"error": {"message": answer[1]}}
        message = {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        return 200, {"choices": [{"index": 0, "finish_reason": "stop", "message": message}], "usage": usage}

    @property
    def prompts(self) -> list[str]:
        return [request["messages"][-1]["content"] for request in self.requests]

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
