"""Brute force for a real timetable: every ride of a span is listed, and relaxed until nothing improves."""

from itertools import pairwise

import numpy as np

from tests.support.brute_force import BruteForce, Ride

NEVER = 2**50
_RIDE_LIMIT = 1_000  # value = arrival * this + rides


class EveryRide:
    """It is right about the journeys that end within its span."""

    def __init__(self, schedule, start, end):
        self.rules = BruteForce(schedule, start, end)
        self.end = end
        rides = [
            ride
            for station in sorted(self.rules.change)
            for ride in self.rules.rides_from(station, start, end)
        ]
        self._rides = np.array(rides, np.int64).reshape(-1, len(Ride._fields))
        departure, _, _, _, origin, *_ = self._rides.T
        self._keys = origin << 32 | departure  # ascending; rides that tie are in the order of preference
        self._firsts = np.flatnonzero(np.diff(origin, prepend=-1, append=-1))
        alightings, self._alighting_of = np.unique(
            self._rides[:, 5] << 33 | self._rides[:, 6] << 1 | self._rides[:, 7], return_inverse=True
        )
        self._states = [
            self.rules.after(Ride(0, 0, 0, 0, 0, key >> 33, key >> 1 & 2**32 - 1, key & 1))
            for key in alightings.tolist()
        ]
        ways = np.array(
            [(index, *way) for index, state in enumerate(self._states) for way in self.rules.ways(state)]
        ).T
        self._way_owner, self._way_ride = ways[0], self._first_rides(ways[1], ways[2])

    def _first_rides(self, stations, times):
        """The first ride from each station at or after a time, or -1."""
        found = self._keys.searchsorted(stations << 32 | times)
        return np.where(np.append(self._keys, -1)[found] >> 32 == stations, found, -1)

    def aim_at(self, destination):
        self._destination = destination
        finish = np.array(
            [min(self.rules.finish(state, destination) * _RIDE_LIMIT, NEVER) for state in self._states]
        )
        after = finish
        while True:
            self._values = after[self._alighting_of] + 1
            self._best_from = np.append(self._values, NEVER)
            for first, end in pairwise(self._firsts):
                self._best_from[first:end] = np.minimum.accumulate(self._values[first:end][::-1])[::-1]
            better = finish.copy()
            np.minimum.at(better, self._way_owner, self._best_from[self._way_ride])
            if (better == after).all():
                return
            after = better

    def journey(self, origin, time):
        """As `BruteForce.journey`, toward the destination last aimed at."""
        here, rides = (origin, time, 0, 0), []
        while True:
            walk = self.rules.finish(here, self._destination)
            firsts = self._first_rides(*np.array(self.rules.ways(here)).T)
            value = self._best_from[firsts].min()
            if min(walk, value // _RIDE_LIMIT) >= self.end:
                return None
            if walk * _RIDE_LIMIT < value:
                return walk, rides
            best = [
                first + np.argmax(self._values[first : first + 100_000] == value)
                for first in firsts
                if self._best_from[first] == value
            ]
            rides.append(min(Ride(*self._rides[index].tolist()) for index in best))
            here = self.rules.after(rides[-1])
