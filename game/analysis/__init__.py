"""Things that only read a game. Imports `build` and below."""
