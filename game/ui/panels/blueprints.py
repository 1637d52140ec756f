"""The blueprints panel: what the plans cost and break, and building them once the track is clear."""

import time
from typing import NamedTuple

from game.build.blueprints import Plan, build_plan, discard_plan, lines_cut, plan_of, set_status
from game.build.demolition import lines_affected
from game.company.prices import price_of
from game.core.errors import Refusal
from game.edits.commands import Applied, Edit
from game.edits.draft import Draft
from game.ui import widgets
from game.ui.context import Context
from game.ui.parts import Panel
from game.ui.widgets import icons
from game.world.track import TrackStatus

_RETRY_S = 0.5


class Outlook(NamedTuple):
    edit: Edit
    cents: int
    broken_lines: list[str]  # they lose stops
    cut_lines: list[str]  # they lose the way between two stops


class BlueprintsPanel(Panel):
    title = "Blueprints"
    icon = icons.ICON_FA_COMPASS_DRAFTING
    about = "Build or discard what you have planned."
    size = (400, 340)

    def __init__(self, ui: Context) -> None:
        super().__init__(ui)
        self.chosen: Plan | None = None  # part of the plans, picked on the map; None is all of them
        self.waiting_for = ""  # what keeps the old track, which is closed, from being cleared away
        self._retry_at = 0.0

    def closed(self) -> None:
        if self.waiting_for:
            self._stop_waiting()
        self.chosen = None

    def draw(self) -> None:
        ui, plan = self.ui, self._plan()
        if not plan.new and not plan.old:
            self.chosen, self.waiting_for = None, ""
            words = "Nothing is planned. Tick “Plan as a blueprint” in a building tool, or in the bulldozer."
            widgets.empty_state(self.icon, words)
            return
        outlook = ui.cached((self, "outlook", id(plan)), lambda: self._outlook(plan))
        for label, tracks in (("New track", plan.new), ("To demolish", plan.old)):
            metres = sum(ui.world.tracks[track_id].length_mm for track_id in tracks) / 1_000
            widgets.fact(label, ui.units.distance(metres))
        widgets.fact("Price", ui.units.money(outlook.cents))
        if outlook.broken_lines:
            widgets.warning(f"These lines lose stops: {', '.join(outlook.broken_lines)}.")
        if outlook.cut_lines:
            widgets.warning(f"These lines would have no route: {', '.join(outlook.cut_lines)}.")
        if self.waiting_for:
            self._draw_waiting(outlook)
        else:
            self._draw_buttons(plan, outlook)

    def _plan(self) -> Plan:
        """In a shared game, "all" leaves out what the other players have planned."""
        world, chosen, others = self.ui.world, self.chosen, self.ui.engine.others_plans
        if chosen is None:
            return self.ui.cached((self, others), lambda: plan_of(world, world.tracks.keys() - others))
        among = (*chosen.new, *chosen.old)
        return self.ui.cached((self, among), lambda: plan_of(world, among))

    def _outlook(self, plan: Plan) -> Outlook:
        world = self.ui.world
        with Draft(world) as draft:
            build_plan(draft, plan)
            edit = draft.edit("Build blueprints")
        return Outlook(
            edit, price_of(world, edit.changes), lines_affected(world, edit.changes), lines_cut(world, plan)
        )

    def _draw_buttons(self, plan: Plan, outlook: Outlook) -> None:
        ui = self.ui
        affordable = ui.world.rules.sandbox or outlook.cents <= max(ui.engine.cash_cents, 0)
        if not affordable:
            widgets.warning(f"You have only {ui.units.money(ui.engine.cash_cents)}.")
        label = "Build all" if self.chosen is None else "Build the selection"
        if widgets.button(label, icons.ICON_FA_HAMMER, primary=True, enabled=affordable, width=-1):
            self._submit(plan, outlook)
        if widgets.button("Show on the map", width=-1):
            ui.show(plan.new + plan.old)
        if widgets.button("Discard", danger=True, width=-1):
            ui.edit("Discard blueprints", lambda draft: discard_plan(draft, plan))

    def _draw_waiting(self, outlook: Outlook) -> None:
        widgets.section("The old track is closed until it is clear")
        widgets.text(self.waiting_for + (" The game is paused." if self.ui.engine.paused else ""))
        widgets.bar(None)
        if widgets.button("Cancel", width=-1):
            self._stop_waiting()
        elif time.monotonic() >= self._retry_at:
            self._submit(self._plan(), outlook)

    def _submit(self, plan: Plan, outlook: Outlook) -> None:
        """If trains are in the way, the old track is closed to further ones and the swap is tried again."""
        ui, first_try = self.ui, not self.waiting_for

        def done(_: Applied) -> None:
            self.waiting_for = ""
            ui.notify("The blueprints are built.")

        def refused(refusal: Refusal) -> None:
            if not plan.old:
                ui.refuse(refusal)
            elif self in ui.open_panels and (first_try or self.waiting_for):
                self.waiting_for, self._retry_at = str(refusal), time.monotonic() + _RETRY_S
                self._set_old_track(TrackStatus.CLOSED, "Close track")

        self._retry_at = float("inf")
        ui.submit(outlook.edit, done, refused)

    def _stop_waiting(self) -> None:
        self.waiting_for = ""
        self._set_old_track(TrackStatus.CONDEMNED, "Reopen track")

    def _set_old_track(self, status: TrackStatus, label: str) -> None:
        old = self._plan().old
        self.ui.edit(label, lambda draft: set_status(draft, old, status))
