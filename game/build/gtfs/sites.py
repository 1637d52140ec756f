"""Sites: the places where a group of parallel platforms stands, or where corridors part.

A station has a site for each mode and each direction of railway through it. Stations that stand side by side
on one railway, such as a tram's stops for each direction, share a site. Each end of a site is a port.
"""

import cmath
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from game.build.gtfs.courses import Course
from game.build.gtfs.polyline import alignment, unit
from game.build.gtfs.standards import OVERRUN_M, PLATFORM_SPARE_M, STANDARDS
from game.build.gtfs.stock import Stock
from game.formats.gtfs.feed import Mode, Route
from game.world.shapes import scale_at

_REVERSAL = math.cos(math.radians(125))  # a train that turns more than this at a stop has changed ends
_SAME_AXIS = math.cos(math.radians(32))
_SAME_GUESSED_AXIS = math.cos(math.radians(55))
_GRID = 1_500  # map units; more than the reach of a site, short of the Arctic
_LEAST_APART_M = 60  # between the middles of consecutive sites

Port = int  # twice the site's index, plus 1 for the end that its heading points to


def site_of(port: Port) -> int:
    return port >> 1


def opposite(port: Port) -> Port:
    return port ^ 1


@dataclass(eq=False)
class Site:
    mode: Mode
    point: complex
    heading: complex
    curvature: float = 0.0  # radians a metre, left positive
    half_m: float = 0.0  # from its middle to each port; 0 for a junction
    stations: set[int] = field(default_factory=set)

    def port_toward(self, index: int, heading: complex) -> Port:
        return 2 * index + (alignment(self.heading, heading) > 0)


class _Visit(NamedTuple):
    """How one course passes one station."""

    course: Course
    place: int  # in the course's stations
    point: complex
    heading: complex  # as it arrives, or as it sets out
    curvature: float
    half_m: float
    reverses: bool
    guessed: bool  # the heading comes from where other stations lie, and not from a shape

    @property
    def station(self) -> int:
        return self.course.stations[self.place]

    @property
    def is_end(self) -> bool:
        return self.reverses or self.place in (0, len(self.course.hops))


def place_sites(
    courses: list[Course], stock: dict[Route, Stock]
) -> tuple[list[Site], dict[Course, list[tuple[Port, Port]]]]:
    """The sites, and the ports by which each course enters and leaves that of each of its stations."""
    visits = [
        _visit(course, place, (stock[course.pattern.route].length_m + PLATFORM_SPARE_M) / 2 + OVERRUN_M)
        for course in courses
        for place in range(len(course.stations))
    ]
    placer = _Placer(courses)
    ports = {course: [(0, 0)] * len(course.stations) for course in courses}
    # The visits that know their direction best lay out the sites.
    for visit in sorted(visits, key=lambda visit: (visit.guessed, visit.is_end)):
        index = placer.place(visit)
        ahead = placer.sites[index].port_toward(index, visit.heading)
        ports[visit.course][visit.place] = (opposite(ahead), opposite(ahead) if visit.reverses else ahead)
    placer.centre_sites()
    _keep_apart(placer.sites, ports)
    return placer.sites, ports


def _visit(course: Course, place: int, half_m: float) -> _Visit:
    before = course.hops[place - 1] if place else None
    after = course.hops[place] if place < len(course.hops) else None
    shaped_in, shaped_out = bool(before) and course.shaped[place - 1], bool(after) and course.shaped[place]
    arriving = before.heading(before.length_m - half_m, before.length_m) if before else 0j
    leaving = after.heading(0, half_m) if after else 0j
    reverses = alignment(arriving, leaving) < _REVERSAL
    if shaped_in != shaped_out:
        arriving, leaving = arriving * shaped_in, leaving * shaped_out
    bends = shaped_in and shaped_out and not reverses
    curvature = cmath.phase(leaving / arriving) / half_m if bends else 0.0
    point = before.points[-1] if before and (shaped_in or not after) else course.hops[place].points[0]
    heading = unit(arriving - leaving if reverses else arriving + leaving)
    guessed = not (shaped_in or shaped_out)
    return _Visit(course, place, complex(point), heading, curvature, half_m, reverses, guessed)


class _Placer:
    def __init__(self, courses: list[Course]) -> None:
        self.sites: list[Site] = []
        self._members: list[dict[int, _Visit]] = []  # the first visit of each station
        self._grid: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._consecutive: dict[int, set[int]] = defaultdict(set)
        for course in courses:
            for a, b in itertools.pairwise(course.stations):
                self._consecutive[a].add(b)
                self._consecutive[b].add(a)

    def place(self, visit: _Visit) -> int:
        fitting = [index for index in self._near(visit.point) if self._fits(self.sites[index], visit)]
        if fitting:
            index = min(fitting, key=lambda index: self._misfit(self.sites[index], visit))
        else:
            index = len(self.sites)
            self.sites.append(Site(visit.course.mode, visit.point, visit.heading))
            self._members.append({})
            self._grid[int(visit.point.real // _GRID), int(visit.point.imag // _GRID)].append(index)
        site = self.sites[index]
        site.stations.add(visit.station)
        site.half_m = max(site.half_m, visit.half_m)
        self._members[index].setdefault(visit.station, visit)
        return index

    def centre_sites(self) -> None:
        for site, members in zip(self.sites, self._members, strict=True):
            visits = list(members.values())
            signs = [math.copysign(1, alignment(site.heading, visit.heading)) for visit in visits]
            site.point = sum(visit.point for visit in visits) / len(visits)
            site.heading = unit(sum(visit.heading * sign for visit, sign in zip(visits, signs, strict=True)))
            bend = sum(visit.curvature * sign for visit, sign in zip(visits, signs, strict=True)) / len(
                visits
            )
            tightest = 1 / STANDARDS[site.mode].station_radius_m
            site.curvature = min(max(bend, -tightest), tightest) if abs(bend) > tightest / 12 else 0.0

    def _near(self, point: complex) -> Iterator[int]:
        column, row = int(point.real // _GRID), int(point.imag // _GRID)
        for cell in itertools.product((column - 1, column, column + 1), (row - 1, row, row + 1)):
            yield from self._grid.get(cell, ())

    def _fits(self, site: Site, visit: _Visit) -> bool:
        if site.mode != visit.course.mode:
            return False
        own = visit.station in site.stations
        aligned = abs(alignment(site.heading, visit.heading))
        apart = (visit.point - site.point) / site.heading * scale_at(site.point.imag)
        alongside_m = STANDARDS[site.mode].alongside_m
        reach_m = site.half_m + visit.half_m + alongside_m
        if own and visit.guessed:
            return abs(apart) < 2 * reach_m and (visit.is_end or aligned > _SAME_GUESSED_AXIS)
        if aligned < _SAME_AXIS or not (own or site.stations.isdisjoint(self._consecutive[visit.station])):
            return False
        return abs(apart.real) < reach_m and abs(apart.imag) < alongside_m * (2 if own else 1)

    @staticmethod
    def _misfit(site: Site, visit: _Visit) -> tuple[bool, float]:
        return visit.station not in site.stations, -abs(alignment(site.heading, visit.heading))


def _keep_apart(sites: list[Site], ports: dict[Course, list[tuple[Port, Port]]]) -> None:
    """Move a site along where the one before it is so near that no track would fit between them."""
    placed: set[int] = set()
    for course_ports in ports.values():
        for (_, leaves), (enters, _) in itertools.pairwise(course_ports):
            placed.add(site_of(leaves))
            before, site = sites[site_of(leaves)], sites[site_of(enters)]
            least = _LEAST_APART_M / scale_at(site.point.imag)
            if site_of(enters) not in placed and abs(site.point - before.point) < least:
                onward = before.heading if leaves & 1 else -before.heading
                site.point, site.heading = before.point + least * onward, -onward if enters & 1 else onward
                site.curvature = before.curvature = 0.0
