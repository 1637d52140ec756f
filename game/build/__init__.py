"""Things that return commands: track tools, templates and importers. Imports `formats` and below."""
