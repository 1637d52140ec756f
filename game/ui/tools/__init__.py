"""Mouse tools, a file each. See `game.ui.parts`."""
