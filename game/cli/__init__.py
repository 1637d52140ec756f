"""The command line: a thin layer over `game.api`."""
