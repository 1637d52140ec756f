"""The map beneath the railway. Its tiles are painted off the window's thread, and drawn as textures."""
