"""Units, week time, portable maths, pools and the numba decorators. Imports nothing else of the game."""
