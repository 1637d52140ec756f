"""The window, its mouse tools and its panels. Imports `render` and below."""
