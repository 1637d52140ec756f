"""Map layers on moderngl, drawn from a snapshot and a camera. Imports `api` and below."""
