"""Tests of known items against new answers, which allow for the error of each side."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from irtstudy.calibration.linking.scale_error import centre_of, scale_moves
from irtstudy.estimators.marginal.departures import Departures
from irtstudy.estimators.marginal.patterns import Patterns
from irtstudy.estimators.marginal.priors import item_prior, population_prior
from irtstudy.estimators.marginal.start import highest_peak
from irtstudy.estimators.marginal.surface import Prior, Surface
from irtstudy.estimators.settings import Marginal
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Move
from irtstudy.numerics.linkage import n_together

# The tests start from a rough fit that holds the anchors to about this, which only sets the scale.
_SLACK, _ROUGH = 0.2, 0.02


class AnchorTest(NamedTuple):
    p_value: float
    # Of the whole departure, and of its part that is a shift, both in units of theta.
    size: float
    shift: float
    # Of that shift.
    precision: float


class AnchorTests:
    def __init__(
        self, answers: np.ndarray, model: IrtModel, draws: np.ndarray, is_known: np.ndarray
    ) -> None:
        self._model, self._centre = model, centre_of(model, draws)
        stored, together = model.to_working(self._centre), n_together(answers >= 0)
        vague = item_prior(model, Marginal(), is_vague=True)
        priors = _loose(model, vague, stored, is_known), population_prior(model, is_for_all=True)
        loose = Surface.of(model, [Patterns(answers, model)], *priors)
        known = np.where(is_known, self._centre, np.nan)
        peak = highest_peak(loose, answers, together, _ROUGH, known)
        values = loose.table.expand(peak.free)

        may_drift, items = model.is_own & is_known, np.flatnonzero(is_known).tolist()
        by_item = {item: model.table_rows[may_drift[:, item], item] for item in items}
        self._rows = rows = np.concatenate(list(by_item.values()))
        held = loose.under(loose.table.fixing(rows, values[rows]))
        # The slight prior only keeps the information from being singular.
        found = Departures.of(
            held, loose.by_row(peak.nodes, values), by_item, vague.precision / 100
        )
        self._exact = found.seen_from(stored[model.exists][rows] - values[rows])

        # What the anchors' errors have in common moves the scale, and is no departure.
        answered = together.diagonal() / len(answers) * is_known
        prior = model.prior(loose.population_values(values))
        shift, stretch = scale_moves(model, draws, answered, prior)
        own = model.to_working(model.moved(draws, Move(-shift / stretch, 1 / stretch)))
        self._covariance, self._shifts = np.zeros_like(self._exact.information), {}
        for item, places in self._exact.places.items():
            self._covariance[places[:, None], places] = np.cov(own[may_drift[:, item], :, item])
            self._shifts[item] = -stored[0, item] * model.is_intercept[may_drift[:, item], item]
        self._allowing, self._df = self._exact.with_error(self._covariance), draws.shape[1] - 1

    def values(self) -> np.ndarray:
        """Given the stored draws and the answers. An anchor without error keeps its own."""
        model, rows = self._model, np.zeros(self._model.exists.sum())
        rows[self._rows] = self._covariance @ self._allowing.gradient
        changes = model.from_rows(rows)
        values = model.from_working(model.to_working(self._centre) + changes)
        is_sound = (model.tamed(values) == values.astype(np.float32)) | ~model.exists
        is_changed = (np.abs(changes) > 1e-9).any(axis=0) & (values[0] * self._centre[0] > 0)
        return np.where(is_changed & is_sound.all(axis=0), values, self._centre)

    def free(self, item: int) -> None:
        self._exact, self._allowing = self._exact.freeing(item), self._allowing.freeing(item)

    def tests(self) -> dict[int, AnchorTest]:
        return {item: self._test(item) for item in self._exact.places}

    def _test(self, item: int) -> AnchorTest:
        """Of a shift and of all parameters, by F, since the stored error rests on a few draws."""
        (gradient, information), unit = self._allowing.of_item(item), self._shifts[item]
        exact, size = self._exact.of_item(item)[1], len(gradient)
        precision, whole = max(unit @ information @ unit, 1e-9), self._allowing.chi_square(item)
        stored_share = 1 - np.trace(np.linalg.solve(exact, information)) / size
        df = self._df / max(stored_share, 0.01) ** 2
        shift, rest = unit @ gradient / precision, max(df - size + 1, 1)
        p_values = fdtrc([1, size], [df, rest], [shift**2 * precision, whole * rest / df / size])
        p_value = np.nan_to_num(min(size, 2) * p_values.min(), nan=1)
        return AnchorTest(p_value, np.sqrt(max(whole, 0) / precision), shift, precision)


def _loose(model: IrtModel, vague: Prior, stored: np.ndarray, is_known: np.ndarray) -> Prior:
    rows = (model.exists & is_known)[model.exists]
    mean = np.where(rows, stored[model.exists], vague.mean)
    if ((shares := model.shares_slope) & is_known).any():
        mean[: model.n_items][shares] = stored[0, shares & is_known][0]
    return Prior(mean, np.where(rows, _SLACK**-2, vague.precision))
