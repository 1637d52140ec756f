"""Work done in a child process, because it would hold the GIL or the GPU for too long."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence

from game.core.errors import Refusal
from game.core.paths import PACKAGE_FOLDER

Progress = Callable[[str, float], None]  # may raise to cancel

_REFUSED = 3  # the child's exit status
_POLL_S = 0.2


def start_child(module: str, arguments: Sequence[str], stdin: int, stderr: int) -> "subprocess.Popen[bytes]":
    """It imports this very copy of the game, whatever the working folder holds."""
    search_path = os.pathsep.join(filter(None, [str(PACKAGE_FOLDER.parent), os.environ.get("PYTHONPATH")]))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | {"PYTHONPATH": search_path},
    )


def run_child(
    module: str, arguments: Sequence[str], doing: str, expected_s: float, progress: Progress | None
) -> bytes:
    """The bytes that `module` gives to `serve`. The progress shown is a guess from the time taken."""
    waited_s = 0.0
    with start_child(module, arguments, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        try:
            while True:
                if progress:
                    progress(doing, waited_s / (waited_s + expected_s))
                try:
                    output, errors = child.communicate(timeout=_POLL_S)
                    break
                except subprocess.TimeoutExpired:
                    waited_s += _POLL_S
        finally:
            child.kill()
    if child.returncode == _REFUSED:
        raise Refusal(output.decode())
    if child.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "the memory may have run out"
        raise Refusal(f"{doing} failed: {cause}.")
    return output


def serve(work: Callable[..., bytes]) -> None:
    """The child's side: `work` gets the arguments."""
    try:
        sys.stdout.buffer.write(work(*sys.argv[1:]))
    except Refusal as refusal:
        sys.stdout.buffer.write(str(refusal).encode(errors="replace"))
        sys.exit(_REFUSED)
