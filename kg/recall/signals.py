"""How well each row of an index matches a question: by its words, its vector, and its tokens' vectors."""

import math
from typing import Any, NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from kg.recall.index import MEMORY, NONE, SpaceIndex
from kg.recall.models import Embedding
from kg.recall.question import Question

Scores = NDArray[Any]
_SATURATION = 1.2
# How much length counts against a chunk, and against a session. A longer chunk usually does say more.
_CHUNK_LENGTH, _SESSION_LENGTH = 0.4, 0.75
# Every turn bears its speaker's name, so there the name says who spoke and not what about.
_SPEAKER_TERM = 0.1
# A second thread spins on after the scan, which takes the core from the database.
_ROWS_FOR_TWO_THREADS = 400_000
_TELLING, _MANY_ROWS = 0.05, 5000


class Keywords(NamedTuple):
    rows: Scores
    sessions: Scores  # One longer than the sessions, so that NONE finds a zero.


def _bm25(counts: Scores, lengths: Scores, mean: float, weight: float) -> Scores:
    return counts * (_SATURATION + 1) / (counts + _SATURATION * (1 - weight + weight * lengths / max(mean, 1)))


def keywords(index: SpaceIndex, question: Question, admitted: NDArray[np.bool_]) -> Keywords:
    lengths, entries, session_count = index.rows["length"], index.rows["entry"], len(index.sessions)
    mean = float(lengths.mean())
    by_row, by_session = np.zeros(index.rows.size, np.float32), np.zeros(session_count + 1, np.float32)
    if session_count:
        # What the filters leave out must not speak for its session.
        sessions = np.where(admitted, index.entries["session"], NONE)[entries] + 1
        session_lengths = np.bincount(sessions, lengths, session_count + 1)[1:]
        present = max(1, int(np.count_nonzero(session_lengths)))
    rarest = max((rarity for term, rarity in question.terms.items() if term in index.postings), default=0)
    for term, rarity in question.terms.items():
        # A term that nearly every row has tells nothing, and has the longest list.
        if term not in index.postings or (rarity < _TELLING * rarest and index.rows.size > _MANY_ROWS):
            continue
        found = np.array(index.postings[term])
        firsts = np.flatnonzero(np.concatenate([[True], found[1:] != found[:-1]]))
        rows = found[firsts]
        counts = np.diff(firsts, append=len(found)).astype(np.float32)
        scores = rarity * _bm25(counts, lengths[rows], mean, _CHUNK_LENGTH)
        if term in question.speaker_terms:
            scores[index.entries["type"][entries[rows]] != MEMORY] *= _SPEAKER_TERM
        elif session_count:
            totals = np.bincount(sessions[found], minlength=session_count + 1)[1:]
            having = np.count_nonzero(totals)
            session_rarity = math.log(1 + (present - having + 0.5) / (having + 0.5))
            by_session[:-1] += session_rarity * _bm25(
                totals, session_lengths, session_lengths.sum() / present, _SESSION_LENGTH
            )
        by_row[rows] += scores
    return Keywords(by_row, by_session)


def cosines(index: SpaceIndex, query: Embedding) -> Scores:
    """An exact scan of every row."""
    scores, count = np.zeros(index.rows.size, np.float32), min(index.rows.size, len(index.vectors))
    if count:
        vectors, threads = index.vectors[:count], 1 + (count > _ROWS_FOR_TWO_THREADS)
        dots = np.asarray(
            simsimd.cdist(query.vector[None], vectors, metric="dot", out_dtype="float32", threads=threads)
        )
        scores[:count] = dots[0] * index.rows["scale"][:count] / np.linalg.norm(query.vector.astype(np.float32))
    return scores


def token_matches(query: Embedding, weights: list[float], rows: list[bytes]) -> Scores:
    """For each row and each token of the query, how near the row's closest token is, weighted by its rarity."""
    width = (len(query.vector) + 7) // 8
    asked, stored = (np.frombuffer(each, np.uint8).reshape(-1, width) for each in (query.tokens, b"".join(rows)))
    distances = np.asarray(simsimd.cdist(asked, stored, metric="hamming", dtype="bin8", out_dtype="float32"))
    nearest = np.minimum.reduceat(distances, np.cumsum([0, *(len(row) // width for row in rows[:-1])]), axis=1)
    shares = np.array(weights) if len(weights) == len(asked) else np.ones(len(asked))
    return np.asarray(-nearest.T * shares / shares.sum())
