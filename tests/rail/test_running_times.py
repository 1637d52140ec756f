"""Running times against an independent calculator, TrainRuns.jl."""

import csv
from itertools import pairwise
from statistics import mean

import pytest
import yaml

from game.core.units import GRAVITY
from tests.support.railway import Railway
from tests.support.shared import shared

V0, WIND = 100 / 3.6, 15 / 3.6


def read(name):
    return yaml.safe_load(shared(f"data/running-times/{name}.yaml").read_text(encoding="utf-8"))


def davis(constant, linear, air, wind):
    """A + Bv + Cv² of `constant + linear * v / V0 + air * ((v + wind) / V0)²`, in N from tonnes per mille."""
    square = air / V0**2
    return tuple(
        GRAVITY * term for term in (constant + square * wind**2, linear / V0 + 2 * square * wind, square)
    )


def formation(railway, name):
    """The reference always runs fully loaded, and weights its rotating mass by empty mass."""
    stock = read(f"trains/{name}")
    by_id = {vehicle["id"]: vehicle for vehicle in stock["vehicles"]}
    vehicles = [by_id[key] for key in stock["trains"][0]["formation"]]
    unit, *wagons = vehicles
    passenger = name != "freight"
    common = {
        "braking": -unit.get("a_braking", -0.375 if passenger else -0.225),
        "acceleration": 10.0,
        "rotating_mass": sum(v["rotation_mass"] * v["mass"] for v in vehicles)
        / sum(v["mass"] for v in vehicles),
        "power_kw": 0,
    }
    cars = ()
    for vehicle in vehicles:
        tonnes = vehicle["mass"] + vehicle.get("load_limit", 0)
        if vehicle is unit:
            driven, mass = unit["mass_traction"], unit["mass"]
            rolling = unit["base_resistance"] * driven + unit.get("rolling_resistance", 0) * (mass - driven)
            own = {"resistance": davis(rolling, 0, unit["air_resistance"] * mass, WIND)}
            own["effort_table"] = tuple(map(tuple, unit["tractive_effort"]))
        else:
            terms = (
                mean(w.get(f"{key}_resistance", 0) for w in wagons) for key in ("base", "rolling", "air")
            )
            own = {"resistance": davis(*(tonnes * term for term in terms), WIND * passenger)}
        cars += railway.cars(
            vehicle["length"], kmh=vehicle["speed_limit"], mass_kg=round(1000 * tonnes), **common, **own
        )
    return cars


@pytest.mark.parametrize("path", ["const", "slope", "speed", "realworld"])
@pytest.mark.parametrize("train", ["freight", "local", "longdistance"])
def test_running_time_is_within_one_percent_of_the_reference(train, path):
    with shared("data/running-times/expected.csv").open() as file:
        (expected,) = (
            float(row["running_time_s"])
            for row in csv.DictReader(file)
            if (row["train"], row["path"]) == (train, path)
        )
    railway = Railway()
    track = railway.track(300)
    origin = railway.platform(track, 299, 300)
    for (start, kmh, per_mille), (end, *_) in pairwise(
        read(f"paths/{path}")["paths"][0]["characteristic_sections"]
    ):
        track = railway.track(end - start, after=[track], limit_kmh=kmh, gradient_ppm=round(1000 * per_mille))
    destination = railway.platform(track, end - start - 0.1, end - start)
    seconds = railway.leg(origin, destination, cars=formation(railway, train)).seconds
    print(f"{train} on {path}: {seconds / expected - 1:+.2%}")
    assert seconds == pytest.approx(expected, rel=0.01)
