"""Chain the week's runs into shifts, each of which one train can work week after week."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from game.build.gtfs.sites import Port, Site, opposite, site_of
from game.build.gtfs.standards import STANDARDS
from game.build.gtfs.stock import Stock
from game.build.gtfs.traffic import Service
from game.core.clock import WEEK
from game.core.records import with_room
from game.geo.projection import distance_m, from_map

_TURNS_WORTH_A_BAY = 14  # in a week, at a station that other trains run through
_STABLING_S = 240  # to empty, leave the line, and come back to a platform
_LONGEST_RUN_ON_S = 300  # that a train waits on a through platform to go on as its next run
_LEAST_BLOCK_TURN_S = 30

Stand = tuple[Port, int]  # a station's platforms, as entered by one port


class Duty(NamedTuple):
    service: Service
    run: int


@dataclass(eq=False)
class Roster:
    """One train's week."""

    stock: Stock
    duties: list[Duty] = field(default_factory=list)


def arrival_stand(service: Service) -> Stand:
    return service.steps[-1].way.end, service.pattern.stations[-1]


def departure_stand(service: Service, turnbacks: set[Stand]) -> Stand:
    port, station = service.steps[0].way.start, service.pattern.stations[0]
    return (port if (port, station) in turnbacks else opposite(port)), station


def find_turnbacks(services: list[Service]) -> set[Stand]:
    """Where platforms are set aside for trains that leave the way they came."""
    arrivals, departures = Counter[Stand](), Counter[Stand]()
    run_through, turnbacks = _sites_run_through(services), set()
    for service in services:
        arrivals[arrival_stand(service)] += len(service.layovers_s)
        departures[service.steps[0].way.start, service.pattern.stations[0]] += len(service.layovers_s)

    for stand, turns in (arrivals & departures).items():
        if turns >= _TURNS_WORTH_A_BAY or site_of(stand[0]) not in run_through:
            turnbacks.add(stand)
    return turnbacks


def _sites_run_through(services: list[Service]) -> set[int]:
    pairs = (pair for service in services for pair in itertools.pairwise(service.steps))
    return {site_of(step.way.end) for step, onward in pairs if step.way.end != onward.way.start}


def chain_shifts(services: list[Service], sites: list[Site], turnbacks: set[Stand]) -> list[Roster]:
    """Also sets each service's `layovers_s` and `follows_on`."""
    pools = defaultdict(list)
    for service in services:
        pools[sites[site_of(service.steps[0].way.start)].railway, service.stock].append(service)
    run_through = _sites_run_through(services)
    return [
        roster for pool in pools.values() for roster in _Pool(pool, sites, turnbacks, run_through).chain()
    ]


class _Trip(NamedTuple):
    start_s: int
    end_s: int
    block: int
    service: int  # its index in the pool
    run: int


class _Pool:
    """The runs that one kind of train works on one connected railway, taken in order of start."""

    def __init__(
        self, services: list[Service], sites: list[Site], turnbacks: set[Stand], run_through: set[int]
    ) -> None:
        self.services, self.standard = services, STANDARDS[services[0].pattern.route.mode]
        ends = [(departure_stand(service, turnbacks), arrival_stand(service)) for service in services]
        stands = {stand: index for index, stand in enumerate(dict.fromkeys(itertools.chain(*ends)))}
        self.origins, self.destinations = ([stands[pair[end]] for pair in ends] for end in (0, 1))
        self.turns_back = [stand in turnbacks for stand in stands]
        self.is_terminus = [site_of(port) not in run_through for port, _ in stands]
        points = np.array([sites[site_of(port)].point for port, _ in stands])
        lons, lats = from_map(points.real, points.imag)
        apart_m = distance_m(lons[:, None], lats[:, None], lons, lats)
        self.moves_s = (_STABLING_S + apart_m / self.standard.empty_speed).astype(np.int64)
        self.trips: list[list[_Trip]] = []  # of each train
        self.waiting: list[list[int]] = [[] for _ in stands]  # trains, in the order they were sent there
        self.block_trains: dict[int, int] = {}
        self.runs_left = Counter(
            block for service in services for block in service.pattern.run_blocks.tolist()
        )
        # For each train: when and where it is free, and when and where its next week starts.
        self.free_s, self.free_at, self.home_s, self.home_at = (np.zeros(0, np.int64) for _ in range(4))

    def chain(self) -> list[Roster]:
        for trip in sorted(self._all_trips()):
            train = self._block_train(trip)
            train = self._waiting_train(trip) if train is None else train
            train = self._stabled_train(trip) if train is None else train
            self._assign(trip, self._new_train(trip) if train is None else train)
        return [self._roster(trips) for trips in self.trips]

    def _all_trips(self) -> list[_Trip]:
        trips = []
        for index, service in enumerate(self.services):
            columns = service.pattern.run_starts_s, service.departures_s(-1), service.pattern.run_blocks
            rows = zip(*(column.tolist() for column in columns), strict=True)
            trips += [_Trip(start, end, block, index, run) for run, (start, end, block) in enumerate(rows)]
        return trips

    def _can_wait(self, last: _Trip, trip: _Trip, gap_s: int) -> bool:
        """Whether a train can stand at its platform between two runs."""
        stand = self.origins[trip.service]
        same_block = last.block == trip.block >= 0
        if self.destinations[last.service] != stand or self._must_empty(last, trip):
            return False
        if self.turns_back[stand]:
            least_s = _LEAST_BLOCK_TURN_S if same_block else self.standard.least_turn_s
            return least_s <= gap_s <= self.standard.longest_turn_s
        if self.is_terminus[stand]:  # on a turning loop
            return 0 <= gap_s <= self.standard.longest_turn_s
        same_route = self.services[last.service].pattern.route == self.services[trip.service].pattern.route
        return (same_block or same_route) and 0 <= gap_s <= _LONGEST_RUN_ON_S

    def _must_empty(self, last: _Trip, trip: _Trip) -> bool:
        """Then it is stabled, which sets everybody down. Nobody stays on a train that goes straight back."""
        ended, starting = self.services[last.service].pattern, self.services[trip.service].pattern
        return bool(ended.run_sets_down[last.run]) and ended.stations[-2] != starting.stations[1]

    def _can_follow(self, last: _Trip, trip: _Trip, gap_s: int) -> bool:
        move_s = self.moves_s[self.destinations[last.service], self.origins[trip.service]]
        return gap_s >= move_s or self._can_wait(last, trip, gap_s)

    def _gets_home(self, train: int, trip: _Trip) -> bool:
        first = self.trips[train][0]
        return self._can_follow(trip, first, first.start_s + WEEK - trip.end_s)

    def _block_train(self, trip: _Trip) -> int | None:
        train = self.block_trains.get(trip.block)
        if train is None:
            return None
        last = self.trips[train][-1]
        usable = self._can_follow(last, trip, trip.start_s - last.end_s) and self._gets_home(train, trip)
        return train if usable else None

    def _waiting_train(self, trip: _Trip) -> int | None:
        """The train that came last of those ready, which keeps layovers short and platforms few."""
        waiting = self.waiting[self.origins[trip.service]]
        best, shortest_s = None, WEEK
        for train in list(waiting):
            last = self.trips[train][-1]
            gap_s = trip.start_s - last.end_s
            if gap_s > self.standard.longest_turn_s:
                waiting.remove(train)
            elif 0 <= gap_s < shortest_s and self._is_spare(train) and self._can_wait(last, trip, gap_s):
                best, shortest_s = (train, gap_s) if self._gets_home(train, trip) else (best, shortest_s)
        return best

    def _is_spare(self, train: int) -> bool:
        return self.block_trains.get(self.trips[train][-1].block) != train

    def _stabled_train(self, trip: _Trip) -> int | None:
        """The nearest train that has time to come, and then to reach the start of its next week."""
        count = len(self.trips)
        moves_s = self.moves_s[self.origins[trip.service]][self.free_at[:count]]
        able = self.free_s[:count] + moves_s <= trip.start_s
        home_s = trip.end_s + self.moves_s[self.destinations[trip.service]][self.home_at[:count]]
        trains = np.flatnonzero(able & (home_s <= self.home_s[:count]))
        # A train that has only just arrived may yet be wanted where it is.
        fresh = self.free_s[trains] > trip.start_s - self.standard.longest_turn_s
        order = (moves_s[trains] + fresh * WEEK).argsort(kind="stable")
        return next((train for train in map(int, trains[order]) if self._is_spare(train)), None)

    def _new_train(self, trip: _Trip) -> int:
        train = len(self.trips)
        self.trips.append([])
        self.free_s, self.free_at, self.home_s, self.home_at = (
            with_room(array, train + 1) for array in (self.free_s, self.free_at, self.home_s, self.home_at)
        )
        self.home_s[train], self.home_at[train] = trip.start_s + WEEK, self.origins[trip.service]
        return train

    def _assign(self, trip: _Trip, train: int) -> None:
        if self.trips[train] and train in (waiting := self.waiting[self.free_at[train]]):
            waiting.remove(train)
        self.trips[train].append(trip)
        self.free_s[train], self.free_at[train] = trip.end_s, self.destinations[trip.service]
        self.waiting[self.destinations[trip.service]].append(train)
        # A train is kept for its block until the block's last run.
        self.runs_left[trip.block] -= 1
        if trip.block >= 0 and self.runs_left[trip.block]:
            self.block_trains[trip.block] = train
        else:
            self.block_trains.pop(trip.block, None)

    def _roster(self, trips: list[_Trip]) -> Roster:
        for last, trip in zip(trips, [*trips[1:], trips[0]], strict=True):
            gap_s = trip.start_s - last.end_s + (WEEK if trip is trips[0] else 0)
            if self._can_wait(last, trip, gap_s):
                self.services[last.service].layovers_s[last.run] = gap_s
                self.services[trip.service].follows_on[trip.run] = True
        return Roster(self.services[0].stock, [Duty(self.services[trip.service], trip.run) for trip in trips])
