"""Background work that follows the view: what is no longer wanted is never started."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class Worker(Generic[Job, Result]):
    """Jobs are compared by equality. An error in `work` is raised again by `take`."""

    def __init__(self, name: str, work: Callable[[Job], Result], threads: int = 1) -> None:
        self._work = work
        self._wanted: list[Job] = []
        self._started: list[Job] = []  # until their results are taken
        self._finished: list[tuple[Job, Future[Result]]] = []
        self._closed = False
        self._changed = threading.Condition()
        for _ in range(threads):
            threading.Thread(target=self._serve, name=name, daemon=True).start()

    def want(self, jobs: Iterable[Job]) -> None:
        """Replace the list of jobs to do, most urgent first."""
        with self._changed:
            self._wanted = [job for job in jobs if job not in self._started]
            self._changed.notify(len(self._wanted))

    def take(self) -> tuple[Job, Result] | None:
        with self._changed:
            if not self._finished:
                return None
            job, result = self._finished.pop(0)
            self._started.remove(job)
        return job, result.result()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _serve(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted or self._closed)
                if self._closed:
                    return
                job = self._wanted.pop(0)
                self._started.append(job)
            result = Future[Result]()
            try:
                result.set_result(self._work(job))
            except Exception as error:
                result.set_exception(error)
            with self._changed:
                self._finished.append((job, result))
