"""An item response model: blocks of items that each have a family, a population, and a table.

Parameter values are arrays shaped (names, ..., items), with NaN where an item lacks a name. A
result by category has as many as the largest item, and 0 for those that an item lacks.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from typing import NamedTuple, Self

import numpy as np

from irtstudy.models.items.family import ItemFamily
from irtstudy.models.items.two_pl import TWO_PL
from irtstudy.models.parameters import ParameterTable, labels
from irtstudy.models.population import STANDARD, Move, Normal, Population


class Block(NamedTuple):
    family: ItemFamily
    items: np.ndarray
    # Where the family's parameters are among the model's names.
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class IrtModel:
    blocks: tuple[Block, ...]
    # Every family's parameters. The first is the slope.
    names: tuple[str, ...]
    # Names x items: which parameters exist. The table has a row for each, in this order.
    exists: np.ndarray
    table: ParameterTable
    # Without one, everybody comes from the standard normal.
    population: Population | None = None

    @classmethod
    def of(cls, families: Sequence[ItemFamily], population: Population | None = None) -> Self:
        """From each item's family, with every parameter free."""
        distinct = sorted(dict.fromkeys(families), key=lambda family: family.n_categories)
        names = tuple(dict.fromkeys(name for family in distinct for name in family.names))
        kinds = np.array([distinct.index(family) for family in families])
        blocks = tuple(
            Block(f, np.flatnonzero(kinds == kind), np.array([names.index(n) for n in f.names]))
            for kind, f in enumerate(distinct)
        )
        exists = np.zeros((len(names), len(families)), bool)
        for block in blocks:
            exists[np.ix_(block.rows, block.items)] = True
        rows = (labels(n, item=np.flatnonzero(has)) for n, has in zip(names, exists, strict=True))
        return cls(blocks, names, exists, ParameterTable.all_free(*rows), population)

    def sharing_slope(self, items: np.ndarray) -> Self:
        """The items of this mask get one slope."""
        return replace(self, table=self.table.tying(np.flatnonzero(items))) if items.any() else self

    def within(self, population: Population | None) -> Self:
        return self if population is None else replace(self, population=population)

    def prior(self, values: np.ndarray | None, rows: np.ndarray | slice = slice(None)) -> Normal:
        """Of the thetas of these persons, under these values of the population if there is one."""
        if self.population is None or values is None:
            return STANDARD
        return self.population.normal(values, rows)

    def fixing(self, items: np.ndarray, values: np.ndarray) -> Self:
        """The items of this mask keep these values. A slope that they share is fixed for all."""
        is_fixed, working = self.exists & items, self.to_working(values)
        if (sharing := items & self.shares_slope).any():
            is_fixed[0] |= self.shares_slope
            working[0, self.shares_slope] = working[0, sharing].mean()
        return replace(self, table=self.table.fixing(self.table_rows[is_fixed], working[is_fixed]))

    @property
    def n_items(self) -> int:
        return self.exists.shape[1]

    @property
    def slope(self) -> str:
        return self.names[0]

    @property
    def location(self) -> str:
        return self.blocks[0].family.location

    @property
    def is_two_pl(self) -> bool:
        return len(self.blocks) == 1 and self.blocks[0].family == TWO_PL

    @property
    def is_plain_two_pl(self) -> bool:
        """The paper's: every parameter is free, and the population standard."""
        is_free = self.table.n_free == self.exists.size
        return self.is_two_pl and is_free and self.population is None

    @property
    def families(self) -> list[ItemFamily]:
        """Each item's."""
        by_item = {item: block.family for block in self.blocks for item in block.items.tolist()}
        return [by_item[item] for item in range(self.n_items)]

    @cached_property
    def n_categories(self) -> np.ndarray:
        counts = np.empty(self.n_items, int)
        for block in self.blocks:
            counts[block.items] = block.family.n_categories
        return counts

    @cached_property
    def table_rows(self) -> np.ndarray:
        """Names x items: each parameter's row in the table, where it exists."""
        return self.exists.cumsum().reshape(self.exists.shape) - 1

    @cached_property
    def is_fixed(self) -> np.ndarray:
        """Names x items."""
        return self.exists & (self.table.places[self.table_rows] < 0)

    @cached_property
    def fixed_values(self) -> np.ndarray:
        """Names x items, with NaN where a parameter is not fixed."""
        working = self.from_rows(self.table.expand(np.full(self.table.n_free, np.nan)))
        return np.where(self.is_fixed, self.from_working(working), np.nan)

    @cached_property
    def shares_slope(self) -> np.ndarray:
        """For each item, whether its slope is tied to another's."""
        places = self.table.places[: self.n_items]
        return (places >= 0) & (np.bincount(places + 1)[places + 1] > 1)

    @cached_property
    def is_own(self) -> np.ndarray:
        """Names x items: the parameters that an item shares with no other."""
        return np.vstack([~self.shares_slope, self.exists[1:]])

    @cached_property
    def reported_names(self) -> tuple[str, ...]:
        return tuple(self.reported(np.ones(self.exists.shape)))

    @cached_property
    def is_intercept(self) -> np.ndarray:
        """Names x items, of the working parameters."""
        mask = np.zeros_like(self.exists)
        for family, items, rows in self.blocks:
            mask[np.ix_(rows[1 : 1 + len(family.intercepts)], items)] = True
        return mask

    @property
    def intercepts(self) -> dict[str, int]:
        """Where each lies among the working parameters."""
        return {
            name: int(row)
            for family, _, rows in self.blocks
            for name, row in zip(family.intercepts, rows[1:], strict=False)
        }

    def intercepts_of(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """By name, with NaN where an item lacks one."""
        working, rows = self.to_working(values), self.intercepts.items()
        return {name: np.where(self.is_intercept[row], working[row], np.nan) for name, row in rows}

    def stack(self, by_name: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.array([by_name[name] for name in self.names])

    def by_name(self, values: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.names, values, strict=True))

    def reported(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """What users read, by name. Beside items with several betas, a 2PL item's is its first."""
        if len(self.blocks) == 1:
            return self.blocks[0].family.reported(values)
        result: dict[str, np.ndarray] = {}
        for block in self.blocks:
            own = block.family.reported(self._own(block, values))
            if block.family == TWO_PL and "beta_1" in self.names:
                own["beta_1"] = own["beta"]
            for name, x in own.items():
                if name not in result:
                    result[name] = np.full_like(values[0], np.nan)
                result[name][..., block.items] = x
        return result

    def from_rows(self, rows: np.ndarray) -> np.ndarray:
        """Values from the table's rows, as a vector or as sets x rows."""
        if len(self.blocks) == 1:
            return rows.reshape(*rows.shape[:-1], *self.exists.shape).swapaxes(0, -2)
        values = np.full((*rows.shape[:-1], *self.exists.shape), np.nan)
        values[..., self.exists] = rows
        return values.swapaxes(0, -2)

    def is_known(self, values: np.ndarray) -> np.ndarray:
        """For each item, whether all of its values, shaped (names, items), are finite."""
        return (np.isfinite(values) | ~self.exists).all(axis=0)

    def moved(self, values: np.ndarray, move: Move) -> np.ndarray:
        """The same items on another scale. The move has the shape of the axes between."""
        shift, stretch = (np.asarray(part)[..., None] for part in move)
        is_beta = np.expand_dims(self.is_intercept, tuple(range(1, values.ndim - 1)))
        result = np.where(is_beta, shift + stretch * values, values)
        result[0] /= stretch
        return result

    # Each of these asks the families. See `ItemFamily` for what they give.

    def log_probabilities(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return self._by_category(lambda family, own: family.log_probabilities(own, theta), values)

    def at_least(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return self._by_category(lambda family, own: family.at_least(own, theta), values)

    def information(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return self._by_category(lambda f, own: f.information(own, theta)[None], values)[0]

    def peak_information(self, values: np.ndarray) -> np.ndarray:
        return self._by_category(lambda family, own: family.peak_information(own)[None], values)[0]

    def weights(self, values: np.ndarray) -> np.ndarray | None:
        """None unless every family has them."""
        parts = [block.family.weights(self._own(block, values)) for block in self.blocks]
        found = [part for part in parts if part is not None]
        return self._joined(found) if len(found) == len(parts) else None

    def allows(self, working: np.ndarray) -> bool:
        return all(block.family.allows(self._own(block, working)) for block in self.blocks)

    def tamed(self, values: np.ndarray) -> np.ndarray:
        return self._by_name([b.family.tamed(self._own(b, values)) for b in self.blocks])

    def to_working(self, values: np.ndarray) -> np.ndarray:
        return self._by_name([b.family.to_working(self._own(b, values)) for b in self.blocks])

    def from_working(self, working: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = [b.family.from_working(self._own(b, working)) for b in self.blocks]
        return self._by_name(parts)

    def start(self, slope: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return self._by_name(
            [
                family.start(slope[items], intercepts[: family.n_categories - 1, items])
                for family, items, _ in self.blocks
            ]
        )

    def expected_scores(self, values: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return reduce(np.add, self.at_least(values, theta))

    def _own(self, block: Block, values: np.ndarray) -> np.ndarray:
        return values if len(self.blocks) == 1 else values[block.rows][..., block.items]

    def _by_category(
        self, ask: Callable[[ItemFamily, np.ndarray], np.ndarray], values: np.ndarray
    ) -> np.ndarray:
        return self._joined([ask(block.family, self._own(block, values)) for block in self.blocks])

    def _joined(self, parts: list[np.ndarray]) -> np.ndarray:
        if len(parts) == 1:
            return parts[0]
        shape = max(map(len, parts)), *parts[0].shape[1:-1], self.n_items
        result = np.zeros(shape, parts[0].dtype)
        for block, part in zip(self.blocks, parts, strict=True):
            result[: len(part), ..., block.items] = part
        return result

    def _by_name(self, parts: list[np.ndarray]) -> np.ndarray:
        if len(parts) == 1:
            return parts[0]
        shape = len(self.names), *parts[0].shape[1:-1], self.n_items
        result = np.full(shape, np.nan, parts[0].dtype)
        for block, part in zip(self.blocks, parts, strict=True):
            for row, one in zip(block.rows, part, strict=True):
                result[row][..., block.items] = one
        return result


@cache
def two_pl_model(n_items: int) -> IrtModel:
    return IrtModel.of([TWO_PL] * n_items)


def draw_answers(at_least: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From the chances that `IrtModel.at_least` gives, in their precision."""
    uniform = rng.random(at_least.shape[1:], at_least.dtype)
    return reduce(np.add, (uniform < at_least).astype(at_least.dtype))


def score_moments(at_least: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of the answers with these chances."""
    mean = reduce(np.add, at_least)
    terms = (chance * (2 * code + 1 - mean) for code, chance in enumerate(at_least))
    return mean, reduce(np.add, terms)
