"""The limit on each key's requests, in this process."""

import math
import threading
import time

from kg.errors import TooMany

_BURST_SECONDS = 10


class Rates:
    def __init__(self, a_second: float) -> None:
        self._a_second = a_second
        # When each key's requests so far would have been spread out to.
        self._busy_until: dict[str, float] = {}
        self._lock = threading.Lock()

    def count(self, key_id: str) -> None:
        if not self._a_second:
            return
        with self._lock:
            now = time.monotonic()
            until = max(now, self._busy_until.get(key_id, now)) + 1 / self._a_second
            if (early := until - now - max(_BURST_SECONDS, 1 / self._a_second)) > 1e-6:
                message = f"a key may make {self._a_second:g} requests a second (KG_RATE_LIMIT)"
                raise TooMany(message, retry_after=math.ceil(early))
            self._busy_until[key_id] = until
