"""Rides one move of an undisturbed train, with the pathfinder, tracer and rider that live trains use."""

import numpy as np

from game.core.kernels import entry
from game.core.records import Array, record
from game.rail.graph import Graph
from game.rail.pathfinder import Planner, place_body, plan_move, take_body
from game.rail.paths import Paths
from game.rail.reservations import claim_extent, extent_mm, wants_track
from game.rail.rider import ride, weigh
from game.rail.tracer import adopt_route, rows_needed

NO_ROOM, NO_FIT, NO_PATH = -1.0, -2.0, -3.0

HOLD = record(lock="i4", track_id="i8", from_s="f8", until_s="f8")


@entry
def ride_move(
    graph: Graph, planner: Planner, paths: Paths, riders: Array, forces: Array, targets: Array, holds: Array
) -> float:
    """The seconds that the next move takes, or a negative reason why there is none.

    `targets` is the origin, the waypoints and the berth. A rider with no route starts at the origin.
    `holds` gets a row for each span; one that is still held at the halt is held until infinity.
    """
    rider, move = riders[0], planner.moves[0]
    move.length_mm, move.may_reverse, move.halted = rider.length_mm, rider.may_reverse, True
    if rider.route_count:
        take_body(planner, paths.route[: rider.route_count], rider.stop_mm - rider.length_mm, rider.stop_mm)
    elif not place_body(graph, planner, targets[0]):
        return NO_FIT
    if not plan_move(graph, planner, targets[1:], len(targets) - 2, len(targets) - 2):
        return NO_PATH
    route = planner.route[: move.route_count]
    if rows_needed(graph.ways, route) > rider.row_count:
        return NO_ROOM
    adopt_route(graph, paths, rider, route, move)
    weigh(rider, 0)
    spans, row = paths.spans, 0
    rider.tail_span = rider.next_span = 0
    for index in range(rider.span_count):
        while row + 1 < rider.route_count and paths.route[row + 1].start_mm <= spans[index].start_mm:
            row += 1
        hold = holds[index]
        hold.lock, hold.track_id = spans[index].lock, graph.ways[paths.route[row].way].track_id
        hold.from_s, hold.until_s = 0.0, np.inf
        rider.next_span += spans[index].start_mm < rider.authority_mm
    seconds = 0.0
    while rider.head_mm < rider.stop_mm:
        while wants_track(rider):
            end_span = claim_extent(rider, spans)
            for hold in holds[rider.next_span : end_span]:
                hold.from_s = seconds
            rider.next_span, rider.authority_mm = end_span, extent_mm(rider, spans, end_span)
        spare_s, _ = ride(rider, paths.profile, forces)
        seconds += 1 - spare_s
        while spans[rider.tail_span].end_mm <= int(rider.head_mm) - rider.length_mm:
            holds[rider.tail_span].until_s = np.ceil(seconds)
            rider.tail_span += 1
    return seconds
