"""Time `import gtfs` on a feed, and on one made of several copies of it side by side. Needs Linux or macOS.

python benchmarks/feed_size.py nyc_subway.zip --week 2026-09-14 --copies 10
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import polars as pl

_DEGREES_APART = 1.0
_RSS_BYTES = 1 if sys.platform == "darwin" else 1_024


def copy_of(table: pl.DataFrame, number: int) -> pl.DataFrame:
    """With ids of its own, further west. Calendars and agencies are shared."""
    ids = pl.selectors.matches("(stop|route|trip|shape|block)_id$|parent_station")
    longitudes = pl.selectors.ends_with("_lon").cast(pl.Float64) - number * _DEGREES_APART
    return table.with_columns(ids + f"/{number}", longitudes)


def write_copies(feed: Path, copies: int, folder: Path) -> Path:
    with (
        zipfile.ZipFile(feed) as source,
        zipfile.ZipFile(folder / "large.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as large,
    ):
        for name in (name for name in source.namelist() if name.endswith(".txt") and "/" not in name):
            table = pl.read_csv(source.read(name), infer_schema=False)
            count = 1 if name.startswith(("agency", "calendar", "feed_info")) else copies
            with large.open(name, "w", force_zip64=True) as out:
                for number in range(count):
                    out.write(copy_of(table, number).write_csv(include_header=not number).encode())
    return folder / "large.zip"


def measure(feed: Path, week: str | None, folder: Path) -> tuple[float, float, float]:
    """Wall seconds, processor seconds and peak megabytes of the whole command, saving included."""
    command = [sys.executable, "-m", "game", "import", "gtfs", str(feed), "-o", str(folder / "out.sav")]
    started_s = time.perf_counter()
    child = subprocess.Popen([*command, *(["--week", week] if week else [])], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"Importing {feed} failed.")
    return (
        time.perf_counter() - started_s,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * _RSS_BYTES / 1e6,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("feed", type=Path)
    parser.add_argument("--week")
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(options.feed, options.week, folder)  # compiles the kernels, if they are not cached yet
        one = measure(options.feed, options.week, folder)
        many = measure(write_copies(options.feed, options.copies, folder), options.week, folder)
    for label, small, large in zip(("wall s", "processor s", "peak MB"), one, many, strict=True):
        print(f"{label:12} {small:8.1f} {large:8.1f}  x{large / small:.1f} for {options.copies} copies")


if __name__ == "__main__":
    main()
