"""Changes to JAX, which all threads share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


class SharedPatches:
    """The first thread that needs them applies them, and the last one takes them away."""

    def __init__(self) -> None:
        self.lock, self.users, self.stack = threading.Lock(), 0, ExitStack()

    @contextmanager
    def hold(self, apply: Callable[[ExitStack], object]) -> Iterator[None]:
        with self.lock:
            if not self.users:
                with ExitStack() as stack:
                    apply(stack)
                    self.stack = stack.pop_all()
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.stack.close()
