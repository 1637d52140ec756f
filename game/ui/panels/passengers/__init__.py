"""Panels and tabs about demand, journeys and the people who make them."""
