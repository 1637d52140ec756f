"""Commands, the only way to change a game: check, price, apply, invert. Imports `sim` and below."""
