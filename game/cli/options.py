"""Arguments that several commands share."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from game.core.errors import Refusal

Save = Annotated[Path, typer.Argument(metavar="SAVE", help="A .sav file.", show_default=False)]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")]
MaybeOutput = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="FILE", help="Also write it as a table.")
]
RunFirst = Annotated[
    str,
    typer.Option("--for", metavar="DURATION", help="First run this long, as in 3h. The save is not changed."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def check_output(output: Path, *inputs: Path) -> None:
    """Before long work: refuse a file that cannot be written, or that is one of the inputs."""
    from game.formats.atomic import check_writable

    check_writable(output)
    if output.exists() and any(source.exists() and output.samefile(source) for source in inputs):
        raise Refusal(f"Cannot write {output}: it is the file being read. Choose another name.")


def parse_date(text: str) -> date:
    """Year first, since 01/02/2026 means different days to different people."""
    try:
        parts = text.strip().replace("/", "-").replace(".", "-").split("-")
        if len(parts) == 3 and len(parts[0]) == 4:
            return date(*map(int, parts))
        return date.fromisoformat(text.strip())
    except (ValueError, OverflowError):
        raise Refusal(f"'{text}' is not a date. Write it year first, like 2026-09-14.") from None
