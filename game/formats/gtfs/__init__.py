"""GTFS feeds to and from plain data. `reader.read_feed` and `writer.export_gtfs` are the ways in."""
