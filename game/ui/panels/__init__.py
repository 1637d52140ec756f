"""Panels, inspector tabs and menu actions, a file each. See `game.ui.parts`."""
