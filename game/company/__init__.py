"""Prices, fares, accounts and their history. Imports `pax` and below."""
