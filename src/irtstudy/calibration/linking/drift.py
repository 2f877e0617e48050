"""Finding the anchors that no longer behave as their stored values say."""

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

# Among fewer anchors, none can be outvoted.
FEWEST_TO_TEST = 3
# The expected share of sound anchors among those that are freed.
_FALSE_DISCOVERIES = 0.05
# A smaller departure, as a shift in theta, is let be however sure it is.
_NOTABLE = 0.2
_ROUGH = 0.02
# The tests start from a fit that holds the anchors to about this, which pins down the scale alone.
_SLACK = 0.2
# Ways in which anchors may drift, all as likely: the share that do, and the SD of their shifts.
_WAYS = np.array([(0, 0), (0.05, 0.6), (0.15, 0.6), (0.3, 0.6), (1, 0.1), (1, 0.2)])


class Drift(NamedTuple):
    # By each anchor that is freed: about how much harder it has become.
    freed: dict[int, float]
    # The error in the scale's zero from drift that is too small to single out.
    link_error: float
    # The items' values, given the bank and the new answers too.
    values: np.ndarray


class _Test(NamedTuple):
    p_value: float
    # Of the whole departure, and of its part that is a shift, both in units of theta.
    size: float
    shift: float
    # Of that shift.
    precision: float


def find_drift(
    answers: np.ndarray, model: IrtModel, draws: np.ndarray, is_known: np.ndarray
) -> Drift:
    """Free the worst anchor in turn, until none stands out or only a bare majority is left."""
    total, freed = int(is_known.sum()), dict[int, float]()
    if total < FEWEST_TO_TEST:
        return Drift({}, 0.0, centre_of(model, draws))
    anchors = _Anchors(answers, model, draws, is_known)
    while (tests := anchors.tests()) and 2 * (len(freed) + 1) < total:
        notable = [item for item, test in tests.items() if test.size > _NOTABLE]
        worst = min(notable, key=lambda i: (tests[i].p_value, -tests[i].size), default=None)
        if worst is None or tests[worst].p_value > _FALSE_DISCOVERIES * (len(freed) + 1) / total:
            break
        freed[worst] = tests[worst].shift
        anchors.free(worst)
    return Drift(freed, _link_error(list(tests.values())), anchors.values())


class _Anchors:
    """Tests of the known items against the answers, which allow for the error of each side."""

    def __init__(
        self, answers: np.ndarray, model: IrtModel, draws: np.ndarray, is_known: np.ndarray
    ) -> None:
        self._model, self._centre = model, centre_of(model, draws)
        stored, known = model.to_working(self._centre), (model.exists & is_known)[model.exists]
        vague = item_prior(model, Marginal(), is_vague=True)
        mean, precision = map(np.copy, vague)
        mean[known], precision[known] = stored[model.exists][known], _SLACK**-2
        if model.shares_slope.any():
            mean[: model.n_items][model.shares_slope] = stored[0, model.shares_slope & is_known][0]
        prior = Prior(mean, precision), population_prior(model, is_for_all=True)
        loose, together = (
            Surface.of(model, [Patterns(answers, model)], *prior),
            n_together(answers >= 0),
        )
        peak = highest_peak(
            loose, answers, together, _ROUGH, np.where(is_known, self._centre, np.nan)
        )
        values = loose.table.expand(peak.free)

        may_drift = model.exists & is_known
        may_drift[0] &= ~model.shares_slope
        self._rows = {
            i: model.table_rows[may_drift[:, i], i] for i in np.flatnonzero(is_known).tolist()
        }
        rows = np.concatenate(list(self._rows.values()))
        held = loose.under(loose.table.fixing(rows, values[rows]))
        self._exact = Departures.of(
            held, loose.by_row(peak.nodes, values), self._rows, vague.precision / 100
        )
        self._exact = self._exact.seen_from(mean[rows] - values[rows])
        # What the anchors' errors have in common moves the scale, and is no departure.
        answered = together.diagonal() / len(answers) * is_known
        shift, stretch = scale_moves(
            model, draws, answered, model.prior(loose.population_values(values))
        )
        own = model.to_working(model.moved(draws, Move(-shift / stretch, 1 / stretch)))
        self._covariance, self._shifts = np.zeros_like(self._exact.information), {}
        for item, places in self._exact.places.items():
            self._covariance[places[:, None], places] = np.cov(own[may_drift[:, item], :, item])
            self._shifts[item] = -stored[0, item] * model.is_intercept[may_drift[:, item], item]
        self._allowing, self._df = self._exact.with_error(self._covariance), draws.shape[1] - 1

    def values(self) -> np.ndarray:
        """An anchor without error keeps its values exactly."""
        change, model = self._covariance @ self._allowing.gradient, self._model
        rows = np.zeros(model.exists.sum())
        rows[np.concatenate(list(self._rows.values()))] = change
        changes = model.from_rows(rows)
        values = model.from_working(model.to_working(self._centre) + changes)
        is_sound = (model.tamed(values) == values.astype(np.float32)) | ~model.exists
        is_changed = (np.abs(changes) > 1e-9).any(axis=0) & (values[0] * self._centre[0] > 0)
        return np.where(is_changed & is_sound.all(axis=0), values, self._centre)

    def free(self, item: int) -> None:
        self._exact, self._allowing = self._exact.freeing(item), self._allowing.freeing(item)

    def tests(self) -> dict[int, _Test]:
        return {item: self._test(item) for item in self._exact.places}

    def _test(self, item: int) -> _Test:
        """Of a shift and of all parameters, by F, since the stored error rests on a few draws."""
        (gradient, information), unit = self._allowing.of_item(item), self._shifts[item]
        exact, size = self._exact.of_item(item)[1], len(gradient)
        precision, whole = max(unit @ information @ unit, 1e-9), self._allowing.chi_square(item)
        stored_share = 1 - np.trace(np.linalg.solve(exact, information)) / size
        df = self._df / max(stored_share, 0.01) ** 2
        shift, rest = unit @ gradient / precision, max(df - size + 1, 1)
        p_values = fdtrc([1, size], [df, rest], [shift**2 * precision, whole * rest / df / size])
        p_value = np.nan_to_num(min(size, 2) * p_values.min(), nan=1)
        return _Test(p_value, np.sqrt(max(whole, 0) / precision), shift, precision)


def _link_error(tests: list[_Test]) -> float:
    """What not knowing whether these anchors drifted adds to the mean square error of the zero."""
    shifts, weights = np.array([(test.shift, test.precision) for test in tests]).T
    offsets = np.linspace(-6, 6, 241) * np.sqrt(1 / weights.sum() + 0.04 / len(tests))
    gaps, (shares, sds) = shifts - offsets[:, None], _WAYS.T[:, :, None, None]
    sound, drifted = (
        np.exp(-(gaps**2) / variance / 2) / np.sqrt(variance)
        for variance in (1 / weights, 1 / weights + sds**2)
    )
    heights = np.log((1 - shares) * sound + shares * drifted + 1e-300).sum(axis=2)
    posterior = np.exp(heights - heights.max()).sum(axis=0)
    return float(np.sqrt(max(posterior @ offsets**2 / posterior.sum() - 1 / weights.sum(), 0)))
