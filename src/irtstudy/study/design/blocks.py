"""A design as a union of blocks, within each of which the lists are crossed."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from irtstudy.errors import InputError

# By the generator's argument, its levels.
Block = dict[str, list[Any]]


def as_block(values: dict[str, Any]) -> Block:
    for key in (key for key, value in values.items() if value == []):
        raise InputError(f"design.{key}: the list is empty.")
    return {key: value if isinstance(value, list) else [value] for key, value in values.items()}


def n_cells(blocks: list[Block]) -> int:
    return sum(math.prod(map(len, block.values())) for block in blocks)


def crossed(block: Block) -> Iterator[dict[str, Any]]:
    return (dict(zip(block, row, strict=True)) for row in itertools.product(*block.values()))


def varying(blocks: list[Block], defaults: Mapping[str, list[Any]]) -> list[str]:
    """The arguments that differ between cells. One that a block leaves out has its default."""
    found = []
    for key in dict.fromkeys(key for block in blocks for key in block):
        first, *others = (block.get(key, defaults.get(key, [None])) for block in blocks)
        found += [key] * (len(first) > 1 or any(other != first for other in others))
    return found
