"""The population that a file of new answers shows, and plausible values under it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from irtstudy.calibration.groups.grouping import Groups
from irtstudy.calibration.groups.own_answers import refuse_own_answers
from irtstudy.calibration.groups.tables import group_table, in_words, regression_table
from irtstudy.calibration.linking.scale_error import centre_of, scale_moves, widened_population
from irtstudy.errors import InputError
from irtstudy.estimators.asymptotic import population_estimates
from irtstudy.estimators.marginal.climb import maximise
from irtstudy.estimators.marginal.patterns import Patterns
from irtstudy.estimators.marginal.posterior import posterior_draws
from irtstudy.estimators.marginal.priors import population_prior
from irtstudy.estimators.marginal.start import start_for_fixed_items
from irtstudy.estimators.marginal.surface import Prior, Surface
from irtstudy.estimators.result import Estimate
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Move, Population

# The SDs of the prior around the calibration's N(0, 1): of a mean, a log SD and a coefficient.
_PRIOR_SDS = np.array([1.0, 0.3, 0.5])
# Beyond so many persons x items, the calibration's error dwarfs that of a sample of this size.
_MOST_CELLS = 20_000_000
_CLOSE = 1e-3
_PERSONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class FilePopulation:
    population: Population
    # With the calibration's error.
    estimates: dict[str, Estimate]
    # The normal posterior if the items were exact, and what each imputation of them does to it.
    values: np.ndarray
    covariance: np.ndarray
    moves: Move

    def spread_imputations(self, count: int) -> np.ndarray:
        """The numbers of some that move the file's mean evenly, and as far down as up.

        A few taken at random would shift the mean of all plausible values by chance.
        """
        mean = np.mean(self.population.normal(self.values).mean)
        order = np.argsort(self.moves.shift + self.moves.stretch * mean)
        ranks = (2 * np.arange(count) + 1) * len(order) // max(2 * count, 1)
        ranks[: count // 2] = len(order) - 1 - ranks[::-1][: count // 2]
        return order[ranks]

    def draw(self, imputations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Values to go with each of the imputations of these numbers."""
        drawn = rng.multivariate_normal(
            self.values, self.covariance, len(imputations), method="cholesky"
        )
        return self.population.moved(drawn, Move(*(part[imputations] for part in self.moves)))


def with_population(
    scores: pd.DataFrame,
    answers: np.ndarray,
    model: IrtModel,
    items: np.ndarray,
    groups: Groups,
    n_plausible: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The scores with their plausible values, and with the population's tables in `attrs`.

    `items` is shaped (names, imputations, items).
    """
    refuse_own_answers(answers, groups)
    population = groups.population(is_anchored=True)
    assert population
    found = _estimated(answers, model, items, population, rng)
    # All persons share a column's items and population, so that their mean varies as it should.
    chosen = rng.permutation(found.spread_imputations(n_plausible))
    drawn, plausible = found.draw(chosen, rng), np.empty((len(answers), n_plausible))
    for start in range(0, len(answers) if n_plausible else 0, _PERSONS_AT_ONCE):
        rows = slice(start, start + _PERSONS_AT_ONCE)
        own, prior = answers[rows].astype(np.float32), population.normal(drawn, rows)
        plausible[rows] = posterior_draws(own, model, items[:, chosen], rng, prior)
    names = [f"pv{number + 1}" for number in range(n_plausible)]
    result = pd.concat([scores, pd.DataFrame(plausible, columns=names, copy=False)], axis=1)
    table = group_table(groups, found.estimates)
    table["n_persons"] = np.bincount(groups.group, scores["scored"]).astype(int)
    table = table[table["n_persons"] > 0]
    regression = regression_table(groups, found.estimates)
    lines = [scores.attrs["summary"], *groups.warnings(), in_words(table, regression)]
    result.attrs = {
        "summary": "\n".join(lines),
        "groups": table.to_dict("records"),
        "regression": regression.to_dict("records"),
    }
    return result


def _estimated(
    answers: np.ndarray,
    model: IrtModel,
    items: np.ndarray,
    population: Population,
    rng: np.random.Generator,
) -> FilePopulation:
    rows = _sample(population, _MOST_CELLS // model.n_items, rng)
    sample = replace(
        population, group=population.group[rows], covariates=population.covariates[rows]
    )
    centre = model.tamed(centre_of(model, items)).astype(float)
    fixed = model.fixing(np.ones(model.n_items, bool), centre).within(sample)
    patterns = Patterns(answers := answers[rows].astype(np.float32), fixed)
    precision = np.maximum(_PRIOR_SDS[population.kinds] ** -2, population_prior(fixed).precision)
    surface = Surface.of(
        fixed, [patterns], Prior(*np.zeros((2, 0))), Prior(0 * precision, precision)
    )
    peak = maximise(surface, start_for_fixed_items(fixed, answers), _CLOSE)
    if (covariance := peak.covariance()) is None:
        raise InputError(
            "These answers do not show how ability is distributed. Leave out --covariates or "
            "--group, and check that the key and the codes are those of the calibration."
        )
    moves = scale_moves(model, items, patterns.answered.mean(axis=0), sample.normal(peak.free))
    estimates = population_estimates(population, peak.free, covariance)
    return FilePopulation(
        population, widened_population(population, estimates, moves), peak.free, covariance, moves
    )


def _sample(population: Population, most: int, rng: np.random.Generator) -> np.ndarray | slice:
    """About `most` persons, taken from the largest groups' share."""
    if len(population.group) <= most:
        return slice(None)
    caps = np.geomspace(most / population.n_groups, most, 50)
    cap = caps[np.minimum(population.sizes, caps[:, None]).sum(axis=1) <= most + 1][-1]
    return rng.random(len(population.group)) * population.sizes[population.group] < cap
