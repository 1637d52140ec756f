"""The track graph, pathfinder, path tracer, path rider and reservations. Imports `world` and below."""
