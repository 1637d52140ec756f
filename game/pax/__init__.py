"""Demand, routing, destination caches and boarding. Imports `timetable` and below."""
