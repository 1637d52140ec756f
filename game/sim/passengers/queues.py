"""Queues of passengers, linked through `PASSENGER.next`."""

from game.core.kernels import entry, inline
from game.core.records import Array, Row


@inline
def push(people: Array, queue: Row, index: int) -> None:
    if queue.count:
        people[queue.tail].next = index
    else:
        queue.head = index
    queue.tail = index
    queue.count += 1


@inline
def pop(people: Array, queue: Row) -> int:
    index = queue.head + 0
    queue.head = people[index].next
    queue.count -= 1
    return index


@inline
def insert_after(people: Array, queue: Row, before: int, index: int) -> None:
    people[index].next, people[before].next = people[before].next, index
    if queue.tail == before:
        queue.tail = index
    queue.count += 1


@inline
def move_to_front(people: Array, source: Row, target: Row) -> None:
    if source.count:
        people[source.tail].next = target.head
        if not target.count:
            target.tail = source.tail
        target.head, target.count, source.count = source.head, target.count + source.count, 0


@entry
def list_members(people: Array, queues: Array, members: Array) -> None:
    """Everybody in the queues, in order."""
    count = 0
    for queue in queues:
        index = queue.head
        for _ in range(queue.count):
            members[count] = index
            index = people[index].next
            count += 1
