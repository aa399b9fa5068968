"""A signal between threads that a listener cannot miss."""

import threading


class Bell:
    def __init__(self) -> None:
        self._rung, self.rings = threading.Condition(), 0

    def ring(self) -> None:
        with self._rung:
            self.rings += 1
            self._rung.notify_all()

    def wait(self, after: int, seconds: float) -> None:
        """`after` is `rings` from before the listener last looked."""
        with self._rung:
            self._rung.wait_for(lambda: self.rings != after, seconds)
