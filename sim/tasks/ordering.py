"""Sorts tasks that were given in any order, so that each comes after those that it waits for."""

import heapq
from collections import defaultdict
from collections.abc import Container, Hashable, Mapping, Sequence

from davsim.base.errors import ArgumentError
from davsim.sim.tasks.task import Task

_MOST_NAMED = 8


def in_order(tasks: Sequence[Task], done: Container[Hashable]) -> list[Task]:
    """As near to the given order as their edges allow. `done` has the keys of the graph's earlier tasks."""
    places = {task.key: place for place, task in enumerate(tasks)}
    followers, missing = defaultdict(list), [0] * len(tasks)
    for place, task in enumerate(tasks):
        if task.key in done or places[task.key] != place:
            raise ArgumentError(f"{_where(task)}{task.name} was submitted twice")
        for key in dict.fromkeys(task.after):
            if key in places:
                followers[places[key]].append(place)
                missing[place] += 1
            elif key not in done:
                raise ArgumentError(
                    f"{_where(task)}{task.name} never becomes ready: it waits for task {key}, which was not submitted"
                )
    ready, ordered = [place for place, count in enumerate(missing) if not count], []
    while ready:
        place = heapq.heappop(ready)
        ordered.append(tasks[place])
        for follower in followers[place]:
            missing[follower] -= 1
            if not missing[follower]:
                heapq.heappush(ready, follower)
    if len(ordered) < len(tasks):
        raise _cycle({task.key: task for task, count in zip(tasks, missing, strict=True) if count})
    return ordered


def _cycle(stuck: Mapping[Hashable, Task]) -> ArgumentError:
    """Each of these waits for another of them."""
    path: dict[Hashable, Task] = {}
    key = next(iter(stuck))
    while key not in path:
        path[key] = stuck[key]
        key = next(earlier for earlier in stuck[key].after if earlier in stuck)
    first, *others = list(path.values())[list(path).index(key) :]
    names = [task.name for task in others[:_MOST_NAMED]]
    if len(others) > _MOST_NAMED:
        names.append(f"a chain of {len(others) - _MOST_NAMED:,} more")
    waits = ", which waits for ".join([*names, first.name])
    return ArgumentError(f"{_where(first)}the task graph has a cycle: {first.name} waits for {waits}")


def _where(task: Task) -> str:
    return f"{task.lines[0].file}:{task.lines[0].line}: " if task.lines else ""
