"""What the player has made, as plain immutable data. Imports `geo` and `core`."""
