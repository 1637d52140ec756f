"""`python -m game` is the `throughline` program."""

from game.cli.main import main

main()
