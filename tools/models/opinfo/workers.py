"""Runs each check in a forked process, so that a crash or a hang costs only that op."""

import gc
import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any

import torch

from .verdicts import Finding, Result, Verdict


def work(check: Callable[[str], Result], name: str, seconds: int, pipe: Any) -> None:
    # After a fork, the threads of autograd would race to make PyTorch's pool again.
    torch.set_num_threads(1)
    # Processor time, which a busy machine does not stretch.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    pipe.send(check(name))


def get_failure(status: int) -> Result:
    reason = "it timed out" if status == -signal.SIGPROF else f"it crashed, with status {status}"
    return Result(Finding(Verdict.FAILS, reason))


def run_each(
    check: Callable[[str], Result], names: Sequence[str], jobs: int, seconds: int
) -> Iterator[tuple[str, Result]]:
    context = multiprocessing.get_context("fork")
    # A collection in a worker would touch, and so copy, every page of the parent.
    gc.freeze()
    waiting = list(reversed(names))
    running: dict[Any, tuple[str, Any]] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            name = waiting.pop()
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(target=work, args=(check, name, seconds, writer), daemon=True)
            process.start()
            writer.close()
            running[reader] = name, process
        ready: Any = wait(list(running))[0]
        name, process = running.pop(ready)
        try:
            result = ready.recv()
        except EOFError:
            result = None
        process.join()
        yield name, result or get_failure(process.exitcode)
    gc.unfreeze()
