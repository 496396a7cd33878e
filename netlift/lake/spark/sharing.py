"""Lets the steps of a job share one Spark application, which starts only when the first of them needs it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass
class Shared:
    stack: ExitStack
    spark: Any = None


_current = threading.local()


@contextmanager
def one_application() -> Iterator[Shared]:
    """An application that starts within this block lasts until the outermost such block ends."""
    with ExitStack() as stack:
        if not hasattr(_current, "shared"):
            stack.callback(delattr, _current, "shared")
            _current.shared = Shared(stack.enter_context(ExitStack()))
        yield _current.shared


def end_application() -> None:
    """Now, with its work folder and all that it holds. The next step that needs one starts another."""
    if shared := getattr(_current, "shared", None):
        shared.spark = None
        shared.stack.close()
