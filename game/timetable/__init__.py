"""Leg times, runs, automation, conflicts and the graph of rides. Imports `rail` and below."""
