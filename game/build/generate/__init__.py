"""Generated railways, for benchmarks and for play: planned on the real map, and built through commands."""
