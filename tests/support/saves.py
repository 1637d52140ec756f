"""Altering the inside of a save while keeping its checksum good."""

import struct

import msgspec
import zstandard

from game.formats import save


def parts(path):
    """The summary's bytes, and the body's once unpacked."""
    data = path.read_bytes()
    summary_end = 24 + struct.unpack_from("<I", data, 12)[0]
    return data[24:summary_end], zstandard.decompress(data[summary_end:-32])


def write_parts(path, summary, body, version=None):
    path.write_bytes(b"".join(save.frame(summary, zstandard.compress(body, 1), version)))


def rewritten(path, alter, version=None):
    """`alter` changes the body, as plain dicts and lists, in place."""
    summary, encoded = parts(path)
    body = msgspec.msgpack.decode(encoded)
    alter(body)
    write_parts(path, summary, msgspec.msgpack.encode(body), version)
