"""What a user asked of a calibration, checked before any answer is read."""

import os
from dataclasses import dataclass
from typing import Any, Self

from irtstudy.calibration.groups.grouping import Grouping
from irtstudy.calibration.linking.bank import Bank, open_bank
from irtstudy.calibration.tuning import DEFAULT_METHOD
from irtstudy.errors import InputError, check_seed
from irtstudy.estimators.methods import check_fits, find_method
from irtstudy.models.catalogue import ItemModel, find_model
from irtstudy.reading.formats import Source
from irtstudy.reading.reader import ResponseReader


@dataclass(frozen=True)
class Request:
    spec: ItemModel
    # None leaves the choice to the data.
    method: str | None
    # Those that were given.
    settings: dict[str, Any]
    grouping: Grouping
    bank: Bank | None
    seed: int
    cores: int

    @classmethod
    def of(
        cls,
        model: str | None,
        method: str | None,
        settings: dict[str, Any],
        grouping: Grouping,
        anchor: Any,
        seed: int,
        cores: int | None,
    ) -> Self:
        check_seed(seed)
        if cores is not None and cores < 1:
            raise InputError(f"cores is 1 or more, not {cores}.")
        bank = None if anchor is None else open_bank(anchor, model)
        spec = bank.spec if bank else find_model(model)
        method = method or ("mml" if spec.own else None)  # nothing else fits a user's own model
        if method and find_method(method).tests_dif:
            raise InputError(f"{method} tests items, and calibrates none. Use `irtstudy dif`.")
        check_fits(method or DEFAULT_METHOD, spec)
        if bank and grouping.reference is not None:
            raise InputError("With --anchor the stored scale holds. Leave out --reference.")
        if method and find_method(method).fits_factor_models and (bank or grouping.is_given):
            raise InputError(
                f"{method} takes no groups, covariates or anchors. Use the default method, or mml."
            )
        given = {name: value for name, value in settings.items() if value is not None}
        return cls(spec, method, given, grouping, bank, seed, cores or os.cpu_count() or 1)

    def reader(self, source: Source, reading: dict[str, Any]) -> ResponseReader:
        if self.spec.is_ordered and reading.get("key"):
            raise InputError(
                f"--key makes every answer right or wrong, and {self.spec.name} is for ordered "
                "categories. Leave out --model, or give each answer as its points."
            )
        is_coded = hasattr(source, "attrs") and "summary" in source.attrs
        if self.bank and reading.get("categories") is None and not is_coded:
            reading = reading | {"categories": self.bank.categories}
        reader = ResponseReader(
            source, ordinal=self.spec.is_ordered, facts=self.grouping.facts, **reading
        )
        if self.bank:
            self.bank.check_shares_items(reader.items)
            self.bank.check_categories(reader.categories)
        return reader
