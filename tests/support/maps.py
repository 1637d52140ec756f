"""Small railways with real coordinates, and a map view that draws them offscreen."""

import time
from itertools import pairwise
from types import SimpleNamespace

import msgspec
import numpy as np

from game.geo.projection import from_map, to_map
from game.rail.network import Network
from game.render.camera import Camera
from game.render.map_view import MapView
from game.sim.snapshot import ROUTE_VIEW, TRAIN_VIEW, Snapshot
from game.world import shapes
from game.world.service import Berth, Line, Pattern, Stop
from game.world.station import Station
from game.world.track import Link, Track
from game.world.world import Change
from tests.support.railway import Railway

RED, BLUE, GREEN = 0xE5484D, 0x2F80ED, 0x22A565


class Plan(Railway):
    """Places are complex numbers: metres east and north of a point on the equator."""

    def __init__(self, lon=0):
        super().__init__()
        self.origin = complex(*to_map(lon, 0))

    def lay(self, *places, after=(), **fields):
        points = self.origin + np.array(places)
        track = self.add(Track, shapes.smooth(points.real, points.imag, 0.1, 60.0), **fields)
        for other in after:
            self.add(Link, other, 1, track, 0)
        return track

    def stop_on(self, track, metres, name):
        """A station with a 100 m platform that is centred this far along the track."""
        station = self.add(Station, name, *shapes.place_at(self.world.tracks[track].shape, metres * 1_000))
        return self.platform(track, metres - 50, metres + 50, station)

    def line(self, colour, *platforms, code=""):
        line = self.add(Line, f"Line {colour:x}", code, colour)
        self.add(Pattern, line, tuple(Stop(Berth(platform)) for platform in platforms))
        return line

    def route(self, colour, *places):
        """A track of its own, with a stop near each end."""
        track = self.lay(*places)
        metres = sum(abs(b - a) for a, b in pairwise(places))
        stops = [self.stop_on(track, at, f"Stop {track} {at:.0f}") for at in (100, metres - 200)]
        return self.line(colour, *stops)

    def change(self, entity_id, **fields):
        """Replace some fields, or with none remove the entity. Returns the changes."""
        before = self.world.entities[entity_id]
        changes = [Change(before, msgspec.structs.replace(before, **fields) if fields else None)]
        self.world.apply(changes)
        return changes

    def lon_lat(self, place):
        return from_map((self.origin + place).real, (self.origin + place).imag)


def snapshot_of(train_id=0, route=(), *, clear_signals=(), waiting=None, **fields):
    """One train on a route of (track, start in metres, direction), or with no id no train."""
    trains = np.zeros(min(train_id, 1), TRAIN_VIEW)
    for name, value in {
        "id": train_id,
        "track_count": len(route),
        "authority_m": fields.get("head_m", 0),
        **fields,
    }.items():
        trains[name] = value
    stations, people = (
        np.array(list(each), np.int64) for each in ((waiting or {}), (waiting or {}).values())
    )
    return Snapshot(
        0, trains, np.array(list(route), ROUTE_VIEW), np.array(clear_signals, np.int64), stations, people, {}
    )


class Screen:
    def __init__(self, ctx):
        self.ctx, self.view = ctx, MapView(ctx)
        self.camera = Camera(width=480, height=320)
        self.target = ctx.simple_framebuffer((960, 640))

    def open(self, plan):
        self.plan = plan
        self.view.set_world(plan.world)
        self._network = Network(plan.world)

    def apply(self, changes):
        self._network.recompile(self._network.touched_by(changes))
        self.view.apply(changes)

    def look(self, place, zoom, snapshot=None, step_fraction=1.0):
        """The settled picture, as rows of 0xRRGGBB."""
        point, camera = self.plan.origin + place, self.camera
        camera.jump_to(point.real, point.imag, zoom)
        self.target.use()
        sim = SimpleNamespace(world=self.plan.world, network=self._network)
        while True:
            self.view.ask_line_paths(lambda question, done: done(question(sim)))
            self.view.draw(camera, snapshot, step_fraction)
            if not self.view.busy:
                break
            time.sleep(0.005)
        data = np.frombuffer(self.target.read((0, 0, camera.width, camera.height)), np.uint8)
        rgb = data.reshape(camera.height, camera.width, 3)[::-1].astype(np.int64)
        return rgb[..., 0] << 16 | rgb[..., 1] << 8 | rgb[..., 2]

    def pixel(self, place):
        point = self.plan.origin + place
        return tuple(int(axis) for axis in self.camera.to_screen(point.real, point.imag))
