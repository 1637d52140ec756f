"""A recording: a save, the commands applied after it, and the hash to which they led."""

from pathlib import Path

import msgspec

from game.core.errors import Refusal
from game.edits.commands import Logged
from game.edits.limits import encoded
from game.formats.atomic import replacing
from game.formats.save import MOST_BYTES, refusing_to_open

MAGIC = b"\x89THRL\r\n\x1a"


class Recording(msgspec.Struct, frozen=True):
    save: bytes
    log: list[Logged]
    clock: int  # at the end
    state_hash: str


def write_recording(path: Path, recording: Recording) -> None:
    with replacing(path) as file:
        file.writelines([MAGIC, encoded(recording)])


def read_recording(path: Path) -> Recording:
    with refusing_to_open(path):
        try:
            with open(path, "rb") as file:
                if file.read(len(MAGIC)) != MAGIC:
                    raise Refusal("It is not a Throughline recording.")
                if path.stat().st_size > MOST_BYTES:
                    raise Refusal(f"It is larger than the limit of {MOST_BYTES >> 30} GB.")
                return msgspec.msgpack.decode(file.read(), type=Recording)
        except OSError as error:
            raise Refusal(f"{error.strerror}.") from None
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise Refusal(f"It is damaged: {str(error)[:200]}.") from None
