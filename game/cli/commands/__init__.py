"""One module for each command, whose function `command` Typer turns into the command.

`info.py` is `throughline info`, and `import_gtfs.py` is `throughline import gtfs`. Every module is imported
at each start, so each imports the rest of the game inside its function.
"""
