"""Which way trains run on each rail. Double track carries far more as two one-way tracks.

A `oneway` tag is obeyed. A usual direction, or one inferred from a track's partner beside it, is kept only
where a train that takes it can still come back, so no part of the railway is cut off.
"""

import itertools

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from game.build.osm.rails import Rail, RailIndex
from game.build.osm.topology import StrandEnd
from game.core.records import Array
from game.geo.projection import ground_scale

PARTNER_REACH_M = 22.0
LEAST_PAIRED_MM = 250_000  # shorter rails are parts of junctions and stations
TURNING_ROOM_MM = 100_000
_MOST_STEPS_INWARD = 30
_SAMPLES = 9
_AGREEING_SAMPLES = 7


def set_directions(index: RailIndex, links: list[tuple[StrandEnd, StrandEnd]], left_hand: bool) -> None:
    fixed, usual = usual_directions(index, left_hand)
    for rail, direction in zip(
        index.rails, with_a_way_back(index.rails, usual, fixed, links).tolist(), strict=True
    ):
        rail.one_way = direction


def usual_directions(index: RailIndex, left_hand: bool) -> tuple[Array, Array]:
    """For each rail, the direction that it must be used in and the one that it usually is; 0 if either.

    `left_hand` is the side that trains keep where the extract does not show it.
    """
    rails = index.rails
    fixed = np.array(
        [_agreed([edge.way.one_way * edge.direction for edge in rail.strand.edges]) for rail in rails]
    )
    marks = [_marked_directions(rail) for rail in rails]
    usual = np.where(fixed, fixed, [_agreed(each) for each in marks])
    partner_on_left = _partner_sides(index)
    kinds = np.array([rail.kind for rail in rails])
    for kind in np.unique(kinds):
        # Trains that keep right have the other track on their left.
        keeps_right = np.sign((usual * partner_on_left)[kinds == kind].sum()) or (-1 if left_hand else 1)
        unmarked = (kinds == kind) & (usual == 0) & np.array([not each for each in marks])
        usual[unmarked] = partner_on_left[unmarked] * keeps_right
    return fixed, usual


def _marked_directions(rail: Rail) -> list[int]:
    edges = rail.strand.edges
    return [
        edge.way.usual_direction * edge.direction for edge in edges if edge.way.usual_direction is not None
    ]


def _agreed(directions: list[int]) -> int:
    marked = set(directions) - {0}
    return marked.pop() if len(marked) == 1 else 0


def _partner_sides(index: RailIndex) -> Array:
    """1 where a running line has just one other beside it, on its left; -1 on its right; or else 0."""
    rails = index.rails
    running = np.array([not rail.is_service for rail in rails])
    kinds = np.array([rail.kind for rail in rails])
    long = np.flatnonzero(running & np.array([rail.length_mm >= LEAST_PAIRED_MM for rail in rails]))
    owners, fractions = np.repeat(long, _SAMPLES), np.tile((np.arange(_SAMPLES) + 0.5) / _SAMPLES, len(long))
    here, ahead = (
        shapely.get_coordinates(
            shapely.line_interpolate_point(index.lines[owners], fractions + step, normalized=True)
        )
        for step in (0, 0.002)
    )
    left = (ahead - here)[:, ::-1] * (-1, 1)
    left *= (PARTNER_REACH_M / ground_scale(here[:, 1]) / np.maximum(np.hypot(*left.T), 1e-9))[:, None]
    counts = []
    for side in (left, -left):
        sample, other = index.tree.query(shapely.linestrings(np.stack([here, here + side], 1)), "intersects")
        beside = (other != owners[sample]) & running[other] & (kinds[other] == kinds[owners[sample]])
        counts.append(np.bincount(sample[beside], minlength=len(owners)))
    votes = np.where(counts[0] + counts[1] == 1, counts[0] - counts[1], 0).reshape(-1, _SAMPLES).sum(axis=1)
    sides = np.zeros(len(rails), int)
    sides[long] = np.sign(votes) * (abs(votes) >= _AGREEING_SAMPLES)
    return sides


def with_a_way_back(
    rails: list[Rail], wanted: Array, fixed: Array, links: list[tuple[StrandEnd, StrandEnd]]
) -> Array:
    """Frees rails that lie on no circuit, from the dead ends inward, since each one freed may close others.

    Rail i is state 2i when entered at its start, and 2i + 1 when entered at its end.
    """
    joints = np.array([(2 * a + end_a, 2 * b + end_b) for (a, end_a), (b, end_b) in links], int).reshape(
        -1, 2
    )
    steps = np.concatenate([joints, joints[:, ::-1]]) ^ (
        1,
        0,
    )  # leaving by an end is having entered at the other
    turns = 2 * np.flatnonzero([rail.length_mm >= TURNING_ROOM_MM for rail in rails])[:, None] + (0, 1)
    moves = np.concatenate([steps, turns, turns[:, ::-1]])
    reached = (np.bincount(joints.ravel(), minlength=2 * len(wanted)) == 0).reshape(-1, 2).any(axis=1)
    for attempt in itertools.count():
        stranded = (wanted != fixed) & ~_on_a_circuit(wanted, moves)
        if not stranded.any():
            break
        wanted = np.where(stranded & (reached | (attempt >= _MOST_STEPS_INWARD)), fixed, wanted)
        reached[steps[reached[steps[:, 0] // 2], 1] // 2] = True
    return wanted


def _on_a_circuit(directions: Array, moves: Array) -> Array:
    allowed = np.column_stack([directions >= 0, directions <= 0]).ravel()
    moves = moves[allowed[moves].all(axis=1)]
    graph = coo_array((np.ones(len(moves)), tuple(moves.T)), shape=(len(allowed),) * 2)
    circuits = connected_components(graph, connection="strong")[1]
    return np.asarray((np.bincount(circuits)[circuits] > 1).reshape(-1, 2).any(axis=1))
