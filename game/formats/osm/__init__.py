"""OpenStreetMap extracts, as .osm.pbf or .osm files."""
