"""Live state, the fixed step, the worker pool, snapshots and the hash. Imports `company` and below."""
