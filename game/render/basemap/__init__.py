"""The map beneath the railway. Tiles are painted into pictures off the window's thread, and drawn as textures."""
