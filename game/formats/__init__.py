"""Bytes to and from plain data. Imports `edits` and below."""
