"""Lockstep multiplayer: the host orders commands and owns the clock. Imports `engine` and below."""
