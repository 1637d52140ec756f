"""Random damage to bytes, to text, to decoded values and to columns of numbers."""

import re
import typing

import numpy as np

from game.world.world import AnyEntity

NUMBERS = [0, 1, -1, 2, 7, 255, 1_000, 86_400, 604_799, 10**6, 10**9, 2**31 - 1, -(2**31), 2**40, 2**62]
NUMBERS += [2**63 - 1, -(2**63)]
FLOATS = [0.5, 1e-300, 1e300, float("nan"), float("inf")]
TEXTS = ["", " ", "Track", "%s%n", "a##b", "東京", "\0", "../x", "東" * 199, "x" * 300, "x" * 5_000]
ODD_VALUES = [None, True, b"", [], {}, *FLOATS, *TEXTS]
WORDS = [*map(str, NUMBERS + FLOATS), *TEXTS, "9" * 400, "9" * 5_000, "1e999", "-0", "1,5", "1.234", "٣", "²"]
WORDS += ["24:00", "99:99", "167:59:59", "0.25", "50%", "Sun-Mon", "true", "..", "=1+1", "[" * 2_000]
WORDS += [*"\"'\t\n\r,;|=[]{}#\\/\ufeff\u2028"]
RUNS = [letter * 100_000 + "x" for letter in "\n\r\t 9,;<[-"]  # on which a careless pattern takes hours
_FIELDS = {kind.__name__: kind.__struct_fields__ for kind in typing.get_args(AnyEntity)}


def damaged_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 6])):
        at, other = (rng.randrange(len(data) + 1) for _ in range(2))
        noise = [rng.randbytes(rng.randrange(5)), b"\xff" * rng.randrange(12), bytes(4), data[other:][:40]]
        cut = rng.choice(noise)
        data[at : at + rng.choice([len(cut)] * 6 + [0, 1, len(data)])] = cut
    return bytes(data)


def damaged_text(text, rng):
    """As bytes. Most changes keep the syntax, so that they get past the first check."""
    if rng.random() < 0.1:
        return damaged_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])), rng)
    for _ in range(rng.choice([1, 1, 2, 4])):
        unit = rng.choice([r"-?\d[\d._]*", r"-?\d[\d._]*", r"[\w.:-]+", r"[\w.:-]+", r"(?m)^.*\n", r"\W"])
        if found := list(re.finditer(unit, text)):
            old = rng.choice(found)
            new = rng.choice([rng.choice(WORDS), rng.choice(WORDS), rng.choice(found)[0], old[0] * 2, ""])
            new = rng.choice(RUNS) if rng.random() < 0.08 else new
            text = text[: old.start()] + new + text[old.end() :]
    return text.encode()


def _places(value):
    """Every (container, key) inside a decoded value, and the fields that an entity leaves out."""
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        yield from ((value, key) for key in _FIELDS.get(value["type"], ()) if key not in value)
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def damage_value(value, rng):
    """Change one thing inside plain dicts and lists, in place."""
    container, key = rng.choice(list(_places(value)))
    absent = isinstance(container, dict) and key not in container
    old, choice = 0 if absent else container[key], rng.random()
    if choice < 0.12 and not absent:
        del container[key]
    elif choice < 0.22 and isinstance(container, list):
        container.append(old)
    elif choice < 0.55 and type(old) is int:
        container[key] = min(old + rng.choice([-1, 1, 2, -1_000, 50_000]), 2**63)
    elif choice < 0.7 and isinstance(old, str | bytes | float):
        container[key] = (
            damaged_bytes(old, rng)
            if isinstance(old, bytes)
            else rng.choice(TEXTS if isinstance(old, str) else FLOATS)
        )
    else:
        container[key] = rng.choice(NUMBERS if choice < 0.9 else ODD_VALUES)


def damage_an_entity(entities, rng):
    """Each kind is as likely as any other."""
    kind = rng.choice(sorted({entity["type"] for entity in entities}))
    damage_value(rng.choice([entity for entity in entities if entity["type"] == kind]), rng)


def damaged_column(column, rng):
    column, choice, at = column.copy(), rng.random(), rng.randrange(len(column))
    if choice < 0.1:
        return np.delete(column, at) if choice < 0.05 else np.append(column, column[at])
    if choice < 0.3:
        new = rng.choice(column)
    elif choice < 0.55:
        new = column[at].item() + rng.choice([-1, 1, 5, -100])
    else:
        new = rng.choice(NUMBERS + FLOATS * (column.dtype.kind == "f"))
    with np.errstate(over="ignore"):
        column[at] = np.array(new).astype(column.dtype)
    return column
