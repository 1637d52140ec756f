"""Shares out the bulk work between steps, and puts its parts together."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from game.core.records import Array

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def share_out(work: Callable[[int, Job], Outcome], jobs: Sequence[Job], workers: int) -> list[Outcome]:
    """`work(worker, job)` for each job, in order. The calling thread is worker 0."""
    outcomes: dict[int, Outcome] = {}
    tickets = iter(range(len(jobs)))

    def labour(worker: int) -> None:
        for index in tickets:
            outcomes[index] = work(worker, jobs[index])

    with ThreadPoolExecutor(max(workers - 1, 1), "planner") as pool:
        helpers = [pool.submit(labour, worker) for worker in range(1, min(workers, len(jobs)))]
        labour(0)
        for helper in helpers:
            helper.result()
    return [outcomes[index] for index in range(len(jobs))]


def join(parts: list[Array]) -> Array:
    """Record arrays end to end. numpy would copy them field by field, which is several times slower."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
