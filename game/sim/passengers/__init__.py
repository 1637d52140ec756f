"""Passengers in the running game: their state, and their share of each step."""
