"""Random clicks, drags, keys and typing must never raise, and must leave a sound game.

THROUGHLINE_MONKEY="FIRST_SEED:COUNT" tries other seeds.
"""

import os
import random

import pytest
from imgui_bundle import imgui

from game.edits.checks import check_world
from game.ui import discovery
from game.ui.panels.line_stops import LineStops
from game.ui.parts import Tab, Tool
from tests.support.towns import forked_town

FIRST_SEED, SEED_COUNT = map(int, os.environ.get("THROUGHLINE_MONKEY", "0:2").split(":"))
ACTIONS = 60
TYPED = ["", "0", "-5", "1e9", "99999999999", "nan", "08:15", "%s%n", "a##b###c", "東京", "x" * 300]
# The monkey stays in the game, and away from the network and from files outside its own folder.
KEPT_AWAY_FROM = ("Quit", "Main menu", "Full screen", "Street", "Host", "Join", "Multiplayer")


def click_a_widget(player, chance, within=""):
    items = [item for item in player.items if item.interactive and item.enabled and item.visible]
    items = [
        item
        for item in items
        if not any(word in text for text in (*item.names, item.window) for word in KEPT_AWAY_FROM)
    ]
    items = [item for item in items if within in item.window] or items
    popups = [
        item for item in items if "Popup" in item.window or "Dialog" in item.window or "Combo" in item.window
    ]
    if not items:
        return
    window = chance.choice(sorted({item.window for item in popups or items}))
    player.click_at(*chance.choice([item for item in items if item.window == window]).centre)
    if imgui.get_io().want_text_input:
        player.send("on_text", chance.choice(TYPED))
        player.press(chance.choice(["Enter", "Enter", "Esc", "Tab"]))


def somewhere_on_the_map(player, chance):
    """Often at a station, where most tools have something to do. None if a window is in the way."""
    stations = list(player.world.stations.values())
    x, y = chance.uniform(70, 1_270), chance.uniform(50, 710)
    if stations and chance.random() < 0.6:
        station = chance.choice(stations)
        x, y = player.point_of(station.lon, station.lat)
        x += chance.choice([0, chance.uniform(-90, 90)])
    player.move_to(min(max(x, 1), 1_279), min(max(y, 1), 719))
    return player.at if player.ui.pointer else None


def click_the_map(player, chance):
    for _ in range(chance.randint(1, 3)):
        if point := somewhere_on_the_map(player, chance):
            player.click_at(
                *point, button=chance.choice(["left"] * 7 + ["right"]), double=chance.random() < 0.2
            )


def drag_the_map(player, chance):
    if point := somewhere_on_the_map(player, chance):
        end = (point[0] + chance.uniform(-150, 150), point[1] + chance.uniform(-40, 40))
        player.drag(point, end, hold=chance.choice(["", "", "Shift", "Ctrl"]))


def press_a_key(player, chance):
    shortcuts = player.app.screen.shortcuts
    bound = [shortcuts.key(name) for name in shortcuts.all if not name.startswith(KEPT_AWAY_FROM)]
    player.press(
        chance.choice([*filter(None, bound), *["Esc"] * 8, *["Ctrl+Z"] * 3, "Enter", "Delete", "PageUp", "R"])
    )


def inspect_something(player, chance):
    tables = [table for tab in discovery.parts(Tab) if (table := player.world.table(tab.kind))]
    player.ui.select(
        chance.choice(sorted(chance.choice(tables))) if tables else 0, show=chance.random() < 0.3
    )
    player.sync()


def clear_the_screen(player):
    for dialog in player.app.dialogs:
        dialog.closed = True
    for panel in list(player.ui.open_panels):
        player.ui.close_panel(panel)
    player.press("Esc")
    if player.sees("Main menu"):
        player.press("Esc")
    player.ui.camera.jump_to(*player.ui.view_of(player.ui.view.box_of(None) or player.ui.camera.box()))


def use_a_tool(player, chance):
    clear_the_screen(player)
    player.ui.use_tool(chance.choice([tool for tool in discovery.parts(Tool) if tool.in_toolbar]))
    for act in chance.choices([click_the_map, click_the_map, drag_the_map], k=2):
        act(player, chance)
    player.press("Enter")


def edit_stops(player, chance):
    clear_the_screen(player)
    if player.world.lines:
        player.ui.select(chance.choice(sorted(player.world.lines)), tab=LineStops)
        player.sync()
        for _ in range(6):
            click_a_widget(player, chance, within="Stops")
            if not player.ui.tool.in_toolbar:
                click_the_map(player, chance)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEED_COUNT))
def test_a_monkey_breaks_nothing(player, seed, monkeypatch):
    chance, town = random.Random(seed), forked_town()
    town.line("AE", trains=3)
    town.line("AF", trains=1)
    player.new_game(town.world)
    monkeypatch.setattr(player.app, "pick_file", lambda *arguments, **named: None)
    monkeypatch.setattr(
        player.app, "open_game", lambda engine, *arguments, **named: player.app.retire(engine)
    )
    acts = [click_a_widget] * 8 + [click_the_map] * 3 + [press_a_key] * 3 + [drag_the_map, inspect_something]
    acts += [use_a_tool, use_a_tool, edit_stops]
    revision = player.ui.revision
    for _ in range(ACTIONS):
        chance.choice(acts)(player, chance)
        if not player.ui.engine.paused:
            player.run(60)

    player.sync()
    assert player.ui.revision > revision, "the monkey changed nothing, so it tested little"
    assert player.world.entities == player.ask(lambda simulation: dict(simulation.world.entities))
    check_world(player.world)
    totals = player.ui.snapshot.totals
    assert (totals["collisions"], totals["signals_passed_at_danger"]) == (0, 0)
