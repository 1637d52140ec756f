"""GTFS feeds to and from plain data. `reader.read_feed` and `writer.write_feed` are the ways in."""
