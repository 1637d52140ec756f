"""The Earth: projection, time zones, population and the built-in map. Imports only `core`."""
