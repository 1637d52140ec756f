"""A running game: sim thread, command queue and log, undo and autosave. Imports `analysis` and below."""
