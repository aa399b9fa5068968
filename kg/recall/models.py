"""The models: embeddings from a local ONNX file or an OpenAI-compatible endpoint, and the optional reranker."""

import base64
import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_TOKENS = 512
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Embedding(NamedTuple):
    vector: NDArray[np.int8]
    # The signs of each token's own vector, packed. An endpoint gives none.
    tokens: bytes = b""


def _quantised(vectors: NDArray[Any]) -> NDArray[np.int8]:
    """One vector, or each row of many."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    if not (np.isfinite(largest).all() and largest.all()):
        raise ValueError("the model gave a vector that is empty or not finite")
    return np.asarray(np.rint(vectors * (127 / largest)), dtype=np.int8)


class Embedder(ABC):
    # Changes whenever the vectors would.
    identity: str
    batch_size: int

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> list[Embedding]: ...

    def token_count(self, text: str) -> int:
        return 0


def _find(model: str, names: Sequence[str], download: bool = True) -> Path | None:
    """The first of these files in a folder, or in a repository of the Hugging Face hub. The cache is tried first."""
    if Path(model).is_dir():
        return next((Path(model, name) for name in names if Path(model, name).exists()), None)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download

    for cached_only in (True, False) if download else (True,):
        for name in names:
            try:
                return Path(hf_hub_download(model, name, local_files_only=cached_only))
            except OSError:
                continue
    return None


class _Onnx:
    def __init__(self, model: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        was_cached = _find(model, _ONNX_FILES, download=False)
        weights = was_cached or _find(model, _ONNX_FILES)
        if not weights or not (vocabulary := _find(model, ["tokenizer.json"])):
            raise FileNotFoundError(f"no ONNX file and tokenizer.json could be had for {model}")
        self.weights, self.pooling = weights, _find(model, ["1_Pooling/config.json"], download=not was_cached)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        tokenizer = Tokenizer.from_file(str(vocabulary))
        # A tokenizer file may ask to pad and to cut.
        tokenizer.padding = tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()

    def run(self, ids: Sequence[int], types: Sequence[int]) -> NDArray[np.float32]:
        """One text at a time: in a quantised model, the other texts of a batch would change its result."""
        given = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": types}
        inputs = {name: np.array([given[name]], dtype=np.int64) for name in self._inputs}
        return np.asarray(self._session.run(None, inputs)[0][0])


class LocalEmbedder(Embedder):
    batch_size = 1

    def __init__(self, model: str) -> None:
        self._model = _Onnx(model)
        pooling = json.loads(self._model.pooling.read_bytes()) if self._model.pooling else {}
        self._first_token_pools = bool(pooling.get("pooling_mode_cls_token"))
        with self._model.weights.open("rb") as file:
            self.identity = f"{hashlib.file_digest(file, 'sha256').hexdigest()} {self._first_token_pools}"

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> Embedding:
        first, *body, last = self._model.tokenizer.encode(text, encode_special_tokens=True).ids
        step = _MOST_TOKENS - 2
        windows = [[first, *body[start : start + step], last] for start in range(0, len(body) or 1, step)]
        states = [self._model.run(window, [0] * len(window)) for window in windows]
        pooled = np.concatenate([each[:1] for each in states] if self._first_token_pools else states).mean(axis=0)
        return Embedding(_quantised(pooled), b"".join(np.packbits(each[1:-1] > 0, axis=1).tobytes() for each in states))

    def token_count(self, text: str) -> int:
        return len(self._model.tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)


class EndpointEmbedder(Embedder):
    batch_size = 64

    def __init__(self, model: str, url: str, key: str) -> None:
        from openai import OpenAI

        # A key is always passed, so that OPENAI_API_KEY never goes to an endpoint that it was not meant for.
        self._client, self._model = OpenAI(base_url=url, api_key=key or "none", max_retries=0), model
        self.identity = f"{url} {model} {len(self.embed(['size'])[0].vector)}"

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        reply = self._client.embeddings.create(
            model=self._model, input=list(texts), encoding_format="base64", timeout=5 + len(texts) / 2
        )
        if len(reply.data) != len(texts):
            raise ValueError("the endpoint gave another number of vectors than of texts")
        vectors = [_numbers(each.embedding) for each in sorted(reply.data, key=lambda each: each.index)]
        return list(map(Embedding, _quantised(np.stack(vectors))))


def _numbers(given: str | list[float]) -> NDArray[Any]:
    """Some endpoints send a list, whatever was asked for."""
    return np.frombuffer(base64.b64decode(given), "<f4") if isinstance(given, str) else np.array(given)


class Reranker:
    def __init__(self, model: str) -> None:
        self._model = _Onnx(model)

    def score(self, query: str, text: str) -> float:
        pair = self._model.tokenizer.encode((query[:600], text), encode_special_tokens=True)
        logit = float(self._model.run(pair.ids[:_MOST_TOKENS], pair.type_ids[:_MOST_TOKENS]).ravel()[-1])
        return float(0.5 + 0.5 * np.tanh(logit / 2))
