"""Figures and their charts, the adviser, and the comparison with a baseline."""
