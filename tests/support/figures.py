"""Reading a simulation's figures in tests."""

import collections

from game.sim.figures.figures import FIELDS


def rows_of(sim, subject, kind):
    """Each row of a kind that is still remembered, as a dict."""
    logbook = sim.figures.read(sim.clock)
    pages = (logbook.days if subject == "pairs" else logbook.hours)[subject].values()
    rows = (dict(zip(FIELDS[subject], row, strict=True)) for page in pages for row in page.tolist())
    return [row for row in rows if row["kind"] == kind]


def total(sim, subject, kind, measure="count"):
    return sum(row[measure] for row in rows_of(sim, subject, kind))


def totals_by(sim, subject, kind, keys, measure="count"):
    sums = collections.Counter()
    for row in rows_of(sim, subject, kind):
        sums[tuple(row[key] for key in keys.split())] += row[measure]
    return sums


def saved_figures(sim):
    return {name: column.tolist() for name, column in sim.figures.export_state(sim.clock).items()}
