"""Names a railway's worst problems, with the place of each and what to try. Start at `adviser.py`."""
