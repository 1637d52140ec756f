"""Rebuild the example saves in saves/ with the editor's own builders, one command at a time.

    python scripts/make_examples.py [NAME ...]

The railways are invented. Only the places are real.
"""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image

from game.api import Game
from game.build import layouts
from game.build.catalogue import cars_for
from game.build.line_routes import Router, Visit
from game.build.lines import add_line, buy_trains
from game.build.snapping import Node, alongside, node_at
from game.build.spatial import TrackIndex
from game.build.station_templates import Design, Template, station_on_track
from game.build.stations import merge_stations
from game.build.stroke import Style, lay_stroke
from game.company.money import STARTING_CASH_CENTS
from game.core.clock import parse_week_time
from game.core.units import E7_PER_DEGREE
from game.edits.draft import Draft
from game.formats.save import summarise, write_save
from game.geo.projection import to_map
from game.geo.zones import utc_offset_s
from game.ui.launch import screenshot
from game.ui.thumbnails import thumbnail_png
from game.world.rules import RULES_ID, Rules
from game.world.track import Position, TrackKind

FOLDER = Path(__file__).parent.parent / "saves"
OPENS_AT = "Mon 07:30"
MAP_AREA = (64, 46, 1_866, 1_036)  # of a screenshot, inside the bars
SNAP = 150.0  # map units

Place = tuple[float, float]  # latitude and longitude in degrees
Point = tuple[str, float, float]  # a station's name, or "" for none, and its place


class Railway:
    def __init__(self, name: str, home: Place, left_hand_running: bool = False) -> None:
        offset_s = utc_offset_s(round(home[1] * E7_PER_DEGREE), round(home[0] * E7_PER_DEGREE))
        rules = Rules(RULES_ID, name, home_offset_s=offset_s, left_hand_running=left_hand_running)
        self.game = Game.new(rules, cash_cents=10**13, threads=1)
        self.index = TrackIndex(self.game.world)

    def edit(self, label: str, build: Callable[[Draft], object]) -> None:
        with self.game.edit(label) as draft:
            build(draft)
        self.index.apply(draft.applied.changes)

    def track(self, points: Sequence[Point], level: int = 0, **choices: object) -> None:
        """A stroke through the points, and then a station at each one that has a name."""
        style = Style()._replace(**choices)
        nodes = [Node(*_on_map(point[1:]), level) for point in points]
        for end in (0, -1):
            if not points[end][0] and nodes[0] != nodes[-1]:
                nodes[end] = node_at(self.index, *nodes[end][:2], SNAP, style.tracks, level)
        self.edit("Build track", lambda draft: lay_stroke(draft, self.index, nodes, style))
        for name, *place in points[: len(points) - (nodes[0] == nodes[-1])]:
            if name:
                self.station(name, place, level)

    def station(
        self, name: str, place: Sequence[float], level: int = 0, template: Template = Template.PLAIN
    ) -> None:
        """It joins any station that has this name already."""
        positions = alongside(self.index, self.position(place, level))
        namesake = next((s.id for s in self.game.world.stations.values() if s.name == name), None)

        def build(draft: Draft) -> None:
            station = station_on_track(draft, self.index, positions, Design(template), Style())
            draft.update(station.id, name=name)
            if namesake:
                merge_stations(draft, namesake, station.id)

        self.edit("Build station", build)

    def position(self, place: Sequence[float], level: int = 0) -> Position:
        hit = self.index.nearest_track(*_on_map(place), 10 * SNAP, lambda track: track.start_level == level)
        assert hit is not None, place
        return hit.facing(1)

    def line(
        self,
        name: str,
        colour: int,
        stations: Sequence[str],
        trains: int,
        family: str,
        cars: int | None = None,
    ) -> None:
        """It calls at every station between those named, and comes back unless it is a ring."""
        visits = [Visit(self.game.station(station).id) for station in stations]
        route = Router(self.game.simulation.network).plan(visits)

        def build(draft: Draft) -> None:
            line = add_line(draft, route.stops, name)
            draft.update(line.id, colour=colour, code=name[0])
            buy_trains(draft, line.id, trains, cars_for(draft, family, cars))

        self.edit("Make line", build)


def _on_map(place: Sequence[float]) -> tuple[float, float]:
    x, y = to_map(place[1] * E7_PER_DEGREE, place[0] * E7_PER_DEGREE)
    return float(x), float(y)


def lisbon() -> Railway:
    railway = Railway("Lisbon", (38.72, -9.14), left_hand_running=True)
    metro = {
        ("Blue Line", 0x2F80ED, 1, 9): [
            ("Amadora", 38.7597, -9.2363), ("Damaia", 38.7500, -9.2170), ("Benfica", 38.7520, -9.1950),
            ("Laranjeiras", 38.7490, -9.1780), ("Sete Rios", 38.7410, -9.1665),
            ("São Sebastião", 38.7345, -9.1545), ("Marquês de Pombal", 38.7253, -9.1500),
            ("Baixa", 38.7135, -9.1395), ("Santa Apolónia", 38.7170, -9.1260),
        ],
        ("Yellow Line", 0xF5A524, -1, 9): [
            ("Odivelas", 38.7930, -9.1735), ("Ameixoeira", 38.7820, -9.1610), ("Lumiar", 38.7720, -9.1590),
            ("Campo Grande", 38.7600, -9.1575), ("Entrecampos", 38.7465, -9.1480),
            ("Saldanha", 38.7350, -9.1450), ("Marquês de Pombal", 38.7253, -9.1500),
            ("Estrela", 38.7145, -9.1600), ("Alcântara", 38.7075, -9.1760),
        ],
        ("Green Line", 0x22A565, -2, 8): [
            ("Carnide", 38.7630, -9.1900), ("Telheiras", 38.7620, -9.1720),
            ("Campo Grande", 38.7600, -9.1575), ("Alvalade", 38.7540, -9.1430), ("Areeiro", 38.7445, -9.1345),
            ("Alameda", 38.7365, -9.1335), ("Anjos", 38.7250, -9.1345), ("Baixa", 38.7135, -9.1395),
            ("Cais do Sodré", 38.7080, -9.1480),
        ],
        ("Red Line", 0xE5484D, 2, 9): [
            ("Campolide", 38.7300, -9.1690), ("São Sebastião", 38.7345, -9.1545),
            ("Saldanha", 38.7350, -9.1450), ("Alameda", 38.7365, -9.1335), ("Olaias", 38.7410, -9.1220),
            ("Chelas", 38.7550, -9.1140), ("Oriente", 38.7680, -9.1020), ("Moscavide", 38.7800, -9.1030),
            ("Sacavém", 38.7940, -9.1060),
        ],
    }  # fmt: skip
    for (name, colour, level, trains), points in metro.items():
        railway.track(points, level)
        railway.line(name, colour, [point[0] for point in points], trains, "metro")
    suburban = {
        ("Coast Line", 0x12A5B8, 0, 6): [
            ("Oeiras", 38.6900, -9.3170), ("Paço de Arcos", 38.6990, -9.2920), ("Caxias", 38.7030, -9.2720),
            ("Algés", 38.7020, -9.2300), ("Belém", 38.6995, -9.2020), ("Alcântara", 38.7055, -9.1760),
            ("Santos", 38.7085, -9.1600), ("Cais do Sodré", 38.7080, -9.1480),
        ],
        ("Tagus Line", 0x9B59D0, 3, 7): [
            ("Areeiro", 38.7455, -9.1345), ("Entrecampos", 38.7450, -9.1485), ("Sete Rios", 38.7405, -9.1660),
            ("Campolide", 38.7305, -9.1705), ("Alcântara", 38.7075, -9.1780), ("Pragal", 38.6680, -9.1760),
            ("Laranjeiro", 38.6530, -9.1600), ("Corroios", 38.6360, -9.1510), ("Amora", 38.6230, -9.1220),
        ],
    }  # fmt: skip
    for (name, colour, level, trains), points in suburban.items():
        railway.track(points, level, kind=TrackKind.MAIN_LINE)
        railway.line(name, colour, [point[0] for point in points], trains, "commuter")
    return railway


def single_line() -> Railway:
    """Trains meet in the loops at the three middle stations."""
    railway = Railway("Single line with loops", (46.6, 9.96))
    loops = [("Samedan", 46.5335, 9.8730), ("Zuoz", 46.5990, 9.9610), ("Cinuos-chel", 46.6400, 10.0230)]
    points = [
        ("St. Moritz", 46.5000, 9.8460),
        *(("", *loop[1:]) for loop in loops),
        ("Zernez", 46.6980, 10.0900),
    ]
    railway.track(points, kind=TrackKind.MAIN_LINE, tracks=1)
    for name, *place in loops:
        railway.station(name, place, template=Template.LOOPS)
    railway.line("Engadine", 0xE5484D, ["St. Moritz", "Zernez"], 3, "regional")
    return railway


def figure_eight() -> Railway:
    """A ring that crosses itself on the level, with trams running both ways round."""
    railway = Railway("Figure of eight", (52.04, -0.76), left_hand_running=True)
    points = [
        ("Campbell Park", 52.0480, -0.7440), ("Willen", 52.0480, -0.7260), ("Woolstone", 52.0370, -0.7270),
        ("Fishermead", 52.0360, -0.7450), ("", 52.0415, -0.7590), ("Bradwell Common", 52.0470, -0.7730),
        ("Rooksley", 52.0450, -0.7900), ("Loughton", 52.0340, -0.7900), ("Winterhill", 52.0340, -0.7720),
    ]  # fmt: skip
    railway.track([*points, points[0]], kind=TrackKind.TRAM)
    names = [point[0] for point in (*points, points[0]) if point[0]]
    railway.line("Eastabout", 0x22A565, names, 5, "tram")
    railway.line("Westabout", 0xF2722B, names[::-1], 5, "tram")
    return railway


def push_pull_branch() -> Railway:
    """The locomotive pulls one way and pushes the other, so the branch needs no switch at all."""
    railway = Railway("Push-pull branch", (54.34, -2.8), left_hand_running=True)
    points = [
        ("Oxenholme", 54.3050, -2.7220), ("Kendal", 54.3320, -2.7400), ("Burneside", 54.3550, -2.7670),
        ("Staveley", 54.3750, -2.8190), ("Windermere", 54.3800, -2.9030),
    ]  # fmt: skip
    railway.track(points, kind=TrackKind.MAIN_LINE, tracks=1)
    railway.line("Lakes Line", 0x12A5B8, ["Oxenholme", "Windermere"], 1, "diesel_intercity", 4)
    return railway


def junction_station() -> Railway:
    """Four routes meet at a station of four platforms, by a flying junction and a flat one."""
    railway = Railway("Junction station", (53.09, -2.43), left_hand_running=True)
    main = {"kind": TrackKind.MAIN_LINE}
    spine = [("Whitmore", 52.9700, -2.3300), ("Madeley", 53.0000, -2.3550), ("", 53.0550, -2.4100)]
    railway.track(
        [*spine, ("", 53.1250, -2.4560), ("Winsford", 53.1900, -2.4940), ("Hartford", 53.2420, -2.5530)],
        **main,
    )
    railway.station("Crewe", (53.0895, -2.4330), template=Template.LOOPS)
    north = [
        ("", 53.0960, -2.4370),
        ("", 53.1180, -2.4280),
        ("Sandbach", 53.1500, -2.3930),
        ("Holmes Chapel", 53.1990, -2.3510),
    ]
    railway.track(north, flying=True, **main)
    railway.track(
        [("", 53.0830, -2.4285), ("Willaston", 53.0680, -2.4700), ("Nantwich", 53.0630, -2.5190)], **main
    )
    beside = alongside(railway.index, railway.position((53.0700, -2.4200)))
    spot = layouts.Spot(beside[-1], beside[0], left=False)
    railway.edit("Build depot", lambda draft: layouts.depot(draft, railway.index, spot, Style()))
    railway.line("Main Line", 0xE5484D, ["Whitmore", "Hartford"], 4, "commuter")
    railway.line("Cheshire Line", 0x2F80ED, ["Nantwich", "Holmes Chapel"], 4, "regional")
    railway.line("Sandbach Shuttle", 0xF5A524, ["Whitmore", "Holmes Chapel"], 2, "railcar")
    return railway


EXAMPLES: dict[str, Callable[[], Railway]] = {
    "1-lisbon": lisbon,
    "2-junction-station": junction_station,
    "3-single-line": single_line,
    "4-figure-of-eight": figure_eight,
    "5-push-pull-branch": push_pull_branch,
}


def write(railway: Railway, path: Path, thumbnail: bytes = b"") -> None:
    """With no live state, so that any later version can open it and place the trains afresh."""
    summary = summarise(railway.game.world, parse_week_time(OPENS_AT), STARTING_CASH_CENTS, thumbnail)
    write_save(path, railway.game.capture()._replace(summary=summary, state={}))


def thumbnail(path: Path) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        screenshot(path, Path(folder) / "picture.png", (1920, 1080))
        picture = Image.open(Path(folder) / "picture.png").convert("RGB")
    return thumbnail_png(picture.crop(MAP_AREA))


def main(names: Sequence[str]) -> None:
    for name in names or EXAMPLES:
        railway, path = EXAMPLES[name](), FOLDER / f"{name}.sav"
        with railway.game:
            write(railway, path)
            write(railway, path, thumbnail(path))
            print(path.name, railway.game.info()["problems"] or "")


if __name__ == "__main__":
    main(sys.argv[1:])
