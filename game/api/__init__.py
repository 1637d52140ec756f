"""The public Python API. Imports `engine` and below."""
