"""Conversions. Lengths are stored in millimetres, angles on the Earth in 1e-7 degrees, money in cents."""

E7_PER_DEGREE = 10_000_000
E7_PER_TURN = 360 * E7_PER_DEGREE
MM_PER_M = 1_000
KMH_PER_MS = 3.6
GRAVITY = 9.80665  # m/s²
EARTH_RADIUS_M = 6_371_008.8
