"""The item models by the names that users type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from irtstudy.errors import InputError, did_you_mean
from irtstudy.models.irt import IrtModel
from irtstudy.models.items.family import ItemFamily
from irtstudy.models.items.ordered import Graded, PartialCredit
from irtstudy.models.items.own import OwnFamily, own_family
from irtstudy.models.items.three_pl import THREE_PL
from irtstudy.models.items.two_pl import TWO_PL


class Kind(NamedTuple):
    title: str
    # For items of two categories and, given their number, for those of more.
    binary: ItemFamily | None = TWO_PL
    ordered: Callable[[int], ItemFamily | None] | None = None
    has_one_slope: bool = False
    # Whether `calibrate` turns round an item that is worded in reverse.
    turns_items: bool = False


KINDS = {
    "2pl": Kind("two-parameter logistic"),
    "rasch": Kind("Rasch", has_one_slope=True),
    "3pl": Kind("three-parameter logistic", THREE_PL),
    "graded": Kind("graded response", ordered=Graded, turns_items=True),
    "gpcm": Kind("generalised partial credit", ordered=PartialCredit),
    "pcm": Kind("partial credit", ordered=PartialCredit, has_one_slope=True),
}
DEFAULT_MODEL = "2pl"


@dataclass(frozen=True)
class ItemModel:
    """A kind for the items of two categories, and one for the rest."""

    name: str
    first: Kind
    second: Kind
    # A user's own family, which then is both kinds.
    own: OwnFamily | None = None

    @property
    def title(self) -> str:
        words = " and ".join(dict.fromkeys((self.first.title, self.second.title)))
        return f"The model {words}" if self.own else f"{words[0].upper()}{words[1:]} model"

    @property
    def is_ordered(self) -> bool:
        return self.second.ordered is not None

    @property
    def is_mixed(self) -> bool:
        return self.first != self.second

    @property
    def has_one_slope(self) -> bool:
        return self.first.has_one_slope or self.second.has_one_slope

    @property
    def turns_items(self) -> bool:
        return self.first.turns_items

    def build(self, n_categories: Sequence[int] | np.ndarray) -> IrtModel:
        return _build(self, tuple(np.asarray(n_categories).tolist()))


def find_model(name: str | None, folder: Path | None = None) -> ItemModel:
    """From a name, two with a comma between them, or `module:function` in `folder`."""
    name = str(name or DEFAULT_MODEL).strip()
    if ":" in name:
        family = own_family(name, folder or Path.cwd())
        only = {family.n_categories: family}.get
        kind = Kind(name, only(2), only if family.n_categories > 2 else None)
        return ItemModel(name, kind, kind, family)
    parts = [part.strip() for part in name.lower().split(",")]
    for part in (part for part in parts if part not in KINDS):
        raise InputError(
            f"There is no model '{part}'. {did_you_mean(part, KINDS)} "
            "Your own is written module:function."
        )
    first, second = KINDS[parts[0]], KINDS[parts[-1]]
    if len(parts) > 1 and (len(parts) > 2 or first.ordered or not second.ordered):
        raise InputError(
            f"The model '{name}' must name one kind for items of two categories, and then one "
            "for the rest, as in 3pl,gpcm."
        )
    return ItemModel(",".join(parts), first, second)


@lru_cache(maxsize=32)
def _build(spec: ItemModel, n_categories: tuple[int, ...]) -> IrtModel:
    ordered = spec.second.ordered or (lambda _: None)
    families = []
    for count in n_categories:
        if (family := spec.first.binary if count == 2 else ordered(count)) is None:
            raise InputError(f"The model {spec.name} takes no items of {count} categories.")
        families.append(family)
    shares = [(spec.first if n == 2 else spec.second).has_one_slope for n in n_categories]
    return IrtModel.of(families).sharing_slope(np.array(shares))
