"""Street maps from files and tile services, read into the vector tiles of `game.geo.tiles`."""
