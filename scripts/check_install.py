"""Install the committed game outside the checkout, from a wheel and from a git URL, and run an example.

    uv run python scripts/check_install.py [--python 3.14]

It needs uv and git, and compiles the kernels afresh for each install.
"""

import argparse
import json
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
FIND_EXAMPLE = "from game.engine.library import list_examples; print(list_examples()[0].path)"


def run(*command: object, folder: Path) -> str:
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    own = {"THROUGHLINE_HOME": str(folder / "home"), "THROUGHLINE_CACHE": str(folder / "cache")}
    arguments = list(map(str, command))
    return subprocess.run(
        arguments, cwd=folder, env=kept | own, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def files_in(package: Path) -> set[Path]:
    return {path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def set_writable(package: Path, writable: bool) -> None:
    for path in (package, *filter(Path.is_dir, package.rglob("*"))):
        path.chmod(stat.S_IRUSR | stat.S_IXUSR | (stat.S_IWUSR if writable else 0))


def check(requirement: object, folder: Path, python: str) -> None:
    folder.mkdir()
    run("uv", "venv", "--quiet", "--python", python, "venv", folder=folder)
    run("uv", "pip", "install", "--quiet", "--python", "venv", requirement, folder=folder)
    programs = folder / "venv" / PROGRAMS
    example = Path(run(programs / "python", "-c", FIND_EXAMPLE, folder=folder).strip())
    assert example.resolve().is_relative_to(folder.resolve()), f"{example} is not the installed one"

    package = example.parent.parent
    installed = files_in(package)
    set_writable(package, False)
    try:
        game = programs / "throughline"
        report = json.loads(
            run(game, "simulate", example, "--for", "1h", "--json", "-o", "later.sav", folder=folder)
        )
        run(game, "screenshot", "later.sav", "-o", "picture.png", "--size", "1280x720", folder=folder)
    finally:
        set_writable(package, True)
    assert report["pax_arrived"] > 0 and report["collisions"] == 0, report
    assert (folder / "picture.png").stat().st_size > 20_000, "the picture is blank"
    assert files_in(package) == installed, "the game wrote into its own folder"
    print(
        f"{folder.name}: {example.name} ran, {report['pax_arrived']:,} arrived, hash {report['state_hash']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default=sys.executable, help="a version or a path, as uv takes it")
    python = parser.parse_args().python
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run("git", "clone", "--quiet", CHECKOUT, "clone", folder=scratch)
        run("uv", "build", "--quiet", "--out-dir", "dist", "clone", folder=scratch)  # by way of the sdist
        check(next(scratch.glob("dist/*.whl")), scratch / "wheel", python)
        check(f"git+{CHECKOUT.as_uri()}", scratch / "git", python)


if __name__ == "__main__":
    main()
