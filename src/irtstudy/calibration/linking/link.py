"""A fit on a bank's scale: which items are fixed, and how their error reaches the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from irtstudy.calibration.linking.bank import Bank
from irtstudy.calibration.linking.drift import FEWEST_TO_TEST, Drift, find_drift
from irtstudy.calibration.linking.scale_error import (
    scale_moves,
    widened,
    widened_population,
)
from irtstudy.calibration.storage.stored import StoredItem, values_of
from irtstudy.errors import listed
from irtstudy.estimators.faults import Cause, Fault
from irtstudy.estimators.marginal.scoring import IMPUTATIONS
from irtstudy.estimators.result import Estimate, Fit
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Move
from irtstudy.names import folded


@dataclass(frozen=True)
class Link:
    bank: Bank
    # The fitted items, their model with nothing fixed, and which of them the bank knows.
    names: list[str]
    free_model: IrtModel
    is_known: np.ndarray
    # The bank's, shaped (names, 1 or imputations, items). A new item has a harmless stand-in.
    estimates: np.ndarray
    draws: np.ndarray
    drift: Drift

    @classmethod
    def of(cls, bank: Bank, names: list[str], answers: np.ndarray, model: IrtModel) -> Self:
        bank.check_shares_items(names)
        known = bank.find(names)
        is_known = np.array([item is not None for item in known])
        steps = np.linspace(1, -1, model.n_categories.max() - 1)[:, None] * np.ones(len(names))
        stand_in = model.from_working(model.start(np.ones(len(names)), steps))[:, None]
        estimates, draws = stand_in.copy(), stand_in.repeat(IMPUTATIONS, axis=1)
        for values, imputed in ((estimates, False), (draws, True)):
            stored = values_of(list(filter(None, known)), model.names, imputed)
            values[..., is_known] = stored[:, np.arange(values.shape[1]) % stored.shape[1]]
        estimates, draws = (np.where(model.exists[:, None], x, np.nan) for x in (estimates, draws))
        drift = find_drift(answers, model, draws, is_known)
        return cls(bank, names, model, is_known, estimates, draws, drift)

    @property
    def is_anchor(self) -> np.ndarray:
        return self.is_known & ~np.isin(np.arange(len(self.names)), list(self.drift.freed))

    @property
    def model(self) -> IrtModel:
        """At their stored values, anchors with errors would bias the SD, and seem to misfit."""
        return self.free_model.fixing(self.is_anchor, self.drift.values)

    def with_error(
        self, fit: Fit, imputations: np.ndarray, answers: np.ndarray, rng: np.random.Generator
    ) -> tuple[Fit, np.ndarray]:
        """A fit that took the anchors as exact, and its imputations, with the anchors' error.

        Imputation m goes with the bank's imputation m, so old and new items stay one joint draw.
        """
        model, population = fit.irt_model, fit.irt_model.population
        assert population
        found = population.values_of({name: x.value for name, x in fit.estimates.items()})
        answered = (answers >= 0).mean(axis=0) * self.is_anchor
        moves = scale_moves(model, self.draws, answered, population.normal(found))
        noise = rng.standard_normal(IMPUTATIONS)
        noise = (noise - noise.mean()) / noise.std(ddof=1)
        moves = moves._replace(shift=moves.shift + self.drift.link_error * noise)
        estimates = fit.estimates | widened_population(population, fit.estimates, moves)
        estimates |= self._item_estimates(fit, moves)
        draws = fit.draws and self._draws(fit.draws, moves, rng)
        shuffled = imputations[:, rng.permutation(IMPUTATIONS) % imputations.shape[1]]
        imputations = self._varied(shuffled, moves, np.arange(IMPUTATIONS))
        fit = fit.with_fault(Fault(Cause.LOST_LINK) if self.drift.is_lost else None)
        return replace(fit, estimates=estimates, draws=draws), imputations

    def _item_estimates(self, fit: Fit, moves: Move) -> dict[str, Estimate]:
        """The anchors get their stored values back."""
        model, found = self.free_model, {}
        values = self._with_anchors(fit.item_values, self.estimates)
        variants = model.reported(self._varied(values, moves, np.arange(IMPUTATIONS)))
        for name, [value] in model.reported(values).items():
            own = fit.estimates[name]
            ends = (end + value - own.value for end in (own.lower, own.upper))
            found[name] = widened(Estimate(value, own.sd, *ends), variants[name])
        return found

    def _draws(
        self, draws: dict[str, np.ndarray], moves: Move, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Each under one of the bank's imputations."""
        model, population = self.free_model, self.free_model.population
        assert population
        which = rng.integers(IMPUTATIONS, size=draws[model.slope].shape[:2])
        shift, stretch = each = Move(moves.shift[which], moves.stretch[which])
        result = draws | model.reported(self._varied(model.stack(draws), moves, which))
        result |= population.reported(population.moved(population.values_of(draws), each))
        if "theta_joint" in draws:
            result["theta_joint"] = shift[..., None] + stretch[..., None] * draws["theta_joint"]
        return result

    def _varied(self, values: np.ndarray, moves: Move, which: np.ndarray) -> np.ndarray:
        """These values as they would be under the bank's imputations of these numbers."""
        values = np.broadcast_to(values, (len(values), *which.shape, len(self.names)))
        moved = self.free_model.moved(values, Move(moves.shift[which], moves.stretch[which]))
        return self._with_anchors(moved, self.draws[:, which])

    def _with_anchors(self, values: np.ndarray, stored: np.ndarray) -> np.ndarray:
        result, shares = np.where(self.is_anchor, stored, values), self.free_model.shares_slope
        for item in np.flatnonzero(shares & self.is_anchor)[:1]:
            result[0][..., shares] = stored[0][..., [item]]
        return result

    @property
    def absent(self) -> list[StoredItem]:
        """The bank's items that were not fitted."""
        fitted = set(map(folded, self.names))
        return [item for item in self.bank.items if folded(item.name) not in fitted]

    def diagnostics(self) -> dict[str, float]:
        return {"n_anchors": int(self.is_anchor.sum()), "link_error": self.drift.link_error}

    def notes(self) -> list[str]:
        count, new = int(self.is_anchor.sum()), int((~self.is_known).sum())
        return [
            f"On the scale of {self.bank.label}. Anchors: {count:,}. New items: {new:,}. "
            f"Old items that these answers lack: {len(self.absent):,}."
        ]

    def warnings(self, key: Mapping[str, str]) -> list[str]:
        found, total = [], int(self.is_known.sum())
        if drifted := [self.names[item] for item in sorted(self.drift.freed)]:
            found.append(
                f"Drifted, and so estimated anew: {listed(drifted, len(drifted))}. Check their key "
                "and wording, and whether they have become known."
            )
        if 3 * len(drifted) > total:
            found.append("With so many anchors drifted, the link to the old scale is in doubt.")
        pairs = zip(self.bank.find(list(key)), key.values(), strict=True)
        if changed := [i.name for i, new in pairs if i and i.key and folded(i.key) != folded(new)]:
            found.append(
                f"The key of {listed(changed)} is not the stored one, and replaces it. Score the "
                "old form with the old calibration."
            )
        if total < FEWEST_TO_TEST:
            anchors = listed(list(compress(self.names, self.is_known)))
            found.append(f"The link rests on {anchors} alone, so drift cannot be found.")
        return found
