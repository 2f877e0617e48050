"""The likelihood-ratio test (Thissen, Steinberg & Wainer, 1993), by marginal ML.

The baseline ties only the anchors across the groups. Each other item is then tied in turn, and an
anchor that was found from the data is freed in turn.
"""

import numpy as np
from scipy.special import chdtrc

from irtstudy.estimators.asymptotic import population_estimates
from irtstudy.estimators.dif.result import DifFit, given_anchors
from irtstudy.estimators.dif.unused import closed_gaps, only_used
from irtstudy.estimators.faults import NOT_CONVERGED, SINGULAR, Cause, Fault
from irtstudy.estimators.marginal.climb import MOST_CYCLES, Peak, maximise
from irtstudy.estimators.marginal.departures import Departures
from irtstudy.estimators.marginal.nearby import Known, Nearby, nearby_peak
from irtstudy.estimators.marginal.patterns import Patterns
from irtstudy.estimators.marginal.priors import item_prior, population_prior
from irtstudy.estimators.marginal.start import highest_peak
from irtstudy.estimators.marginal.surface import Surface
from irtstudy.estimators.result import Estimate, Fit, PValues, Runtime, Status
from irtstudy.estimators.settings import LikelihoodRatioDif
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import MEANS, SDS
from irtstudy.models.responses import Responses
from irtstudy.numerics.linkage import n_together
from irtstudy.numerics.positive_definite import inverse

# Of all groups' items. Each item's test inverts a matrix of about this size.
MAX_PARAMETERS = 3000
# A group with fewer answers to an item keeps the others' parameters there.
FEWEST_ANSWERS = 10
# An item stops being an anchor where its score test has a p-value below this.
_SUSPECT = 0.05
_FEWEST_ANCHORS, _LEAST_SHARE = 2, 0.25
# An item past both of these has bent the fit that the others are tested from.
_GROSS_CHI_SQUARE, _GROSS_SIZE = 50, 1.0
# The search for anchors needs no exact peaks.
_ROUGH = 0.02
_Z = np.linspace(-4, 4, 33)
_WEIGHTS = np.exp(-(_Z**2) / 2) / np.exp(-(_Z**2) / 2).sum()


def likelihood_ratio(
    responses: Responses,
    model: IrtModel,
    settings: LikelihoodRatioDif,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Fit:
    population = model.population
    assert population and population.reference is not None
    is_compared = population.n_answered(responses.values) >= FEWEST_ANSWERS
    is_compared &= np.fmax.reduce(responses.values) > np.fmin.reduce(responses.values)
    is_compared &= is_compared.sum(axis=0) > 1
    answers, model, scores = only_used(responses.values, model)
    rows, given = _own_rows(model, is_compared), given_anchors(settings, model.n_items)
    linking = answers if given is None else answers[:, given]
    if not rows or population.unlinked(linking).any():
        return Fit(Status.OK).with_fault(Fault(Cause.NOT_IDENTIFIED))

    patterns = [Patterns(answers, model, population.group == g) for g in range(len(is_compared))]
    priors = item_prior(model, settings, is_vague=True), population_prior(model)
    tied, together = Surface.of(model, patterns, *priors), n_together(answers >= 0)
    if given is None:
        freed, peak = _purified(tied, highest_peak(tied, answers, together, _ROUGH), rows)
    else:
        freed = {item for item in rows if not given[item]}
        peak = highest_peak(_freeing(tied, rows, freed), answers, together)
    baseline = _freeing(tied, rows, freed)
    values = baseline.table.expand(peak.free)
    by_row = baseline.by_row(peak.nodes, values)
    known = Known(values, by_row.gradient, np.subtract(*by_row.informations(4)), peak.nodes)
    height = by_row.log_likelihood
    precision = baseline.precision(known.information)
    base = Nearby(peak.free, height, inverse(precision))

    statistic, df = np.full((2, model.n_items), np.nan)
    effects = np.full((2, population.n_groups, model.n_items), np.nan)
    by_group = model.from_working(baseline.working(values))
    fault = NOT_CONVERGED if peak.cycles >= MOST_CYCLES else None
    tested = rows.keys() if given is None and len(rows) > 1 else freed
    for item in tested:
        other = _freeing(tied, rows, freed ^ {item})
        found = nearby_peak(other, known)
        surface, apart = (baseline, base) if item in freed else (other, found)
        gain = (height - found.log_likelihood) * (1 if item in freed else -1)
        statistic[item], df[item] = np.maximum(2 * gain, 0), len(rows[item])
        fault = fault or (NOT_CONVERGED if np.isnan(gain) else None)
        by_group[..., item], effects[..., item] = _effects(surface, apart, item, scores[:, item])
        runtime.progress(1 / len(tested))
    effects[:, ~(is_compared & is_compared[population.reference])] = np.nan

    own = baseline.table.places[baseline.n_item_rows :]
    covariance = np.nan * precision if base.covariance is None else base.covariance
    if (np.abs(peak.free) >= baseline.bounds)[own].any():
        fault = Fault(Cause.RUNAWAY_GROUP)
    focal = [g for g in range(population.n_groups) if g != population.reference]
    return DifFit(
        Status.OK,
        estimates=population_estimates(population, peak.free[own], covariance[own[:, None], own]),
        diagnostics={"log_likelihood": height, "n_anchors": len(rows) - len(freed)},
        model=model,
        tests={"dif": PValues(chdtrc(df, statistic))},
        statistic=statistic,
        df=df,
        is_anchor=np.isin(np.arange(model.n_items), list(rows.keys() - freed)),
        effects={group: Estimate.normal(*effects[:, group]) for group in focal},
        by_group=by_group,
        scores=scores,
    ).with_fault(fault or (SINGULAR if base.covariance is None else None))


def _own_rows(model: IrtModel, is_compared: np.ndarray) -> dict[int, np.ndarray]:
    """By each item that can be tested, the rows that set it free. A common slope stays common."""
    size = model.exists.sum()
    assert model.population
    # The reference keeps the rows that the groups with too few answers are tied to.
    order = np.argsort(np.arange(len(is_compared)) != model.population.reference, kind="stable")
    return {
        item: np.add.outer(order[has[order]][1:] * size, model.table_rows[own, item]).ravel()
        for item, (has, own) in enumerate(zip(is_compared.T, model.is_own.T, strict=True))
        if has.any()
    }


def _freeing(tied: Surface, rows: dict[int, np.ndarray], items: set[int]) -> Surface:
    chosen = np.concatenate([np.zeros(0, int), *(rows[item] for item in sorted(items))])
    table, size = tied.table.freeing(chosen), tied.model.exists.sum()
    margins = np.array([patterns.margins for patterns in tied.patterns])
    has_unused = np.count_nonzero(margins, axis=1).min(axis=0) < tied.model.n_categories
    for item in items.intersection(np.flatnonzero(has_unused).tolist()):
        apart = np.unique(rows[item] // size)
        for groups in (np.setdiff1d(np.arange(len(margins)), apart), *apart[:, None]):
            for pair in closed_gaps(tied.model, item, margins[groups, :, item].sum(axis=0)):
                table = table.tying(groups[0] * size + pair)
    return tied.under(table)


def _purified(tied: Surface, peak: Peak, rows: dict[int, np.ndarray]) -> tuple[set[int], Peak]:
    """Free the worst item until none is suspect. Also gives the peak with those items free."""
    freed, surface = set[int](), tied
    fewest = max(_FEWEST_ANCHORS, _LEAST_SHARE * len(rows))
    while True:
        values, before = surface.table.expand(peak.free), len(freed)
        anchors = {item: own for item, own in rows.items() if item not in freed}
        tests = Departures.of(
            surface, surface.by_row(peak.nodes, values), anchors, tied.priors.precision
        )
        while len(tests.places) - 1 >= fewest:
            worst = min(tests.places, key=tests.log_p)
            if tests.log_p(worst) > np.log(_SUSPECT):
                break
            freed.add(worst)
            if tests.chi_square(worst) > _GROSS_CHI_SQUARE and tests.size(worst) > _GROSS_SIZE:
                break
            tests = tests.freeing(worst)
        if len(freed) == before:
            return freed, peak if freed else maximise(surface, peak.free)
        surface = _freeing(tied, rows, freed)
        peak = maximise(surface, surface.table.nearest(values))


def _effects(
    surface: Surface, apart: Nearby, item: int, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The item's parameters (names x groups), and each group's effect with its error."""
    model, table, rows = surface.model, surface.table, surface.table.expand(apart.free)
    assert model.population
    family, reference = model.families[item], model.population.reference
    names = [model.names.index(name) for name in family.names]
    groups = model.population.reported(surface.population_values(rows))
    theta = groups[MEANS][:, None] + groups[SDS][:, None] * _Z
    own = np.add.outer(model.table_rows[names, item], model.exists.sum() * np.arange(len(theta)))
    effects, slopes = np.zeros(len(theta)), np.zeros((len(rows), len(theta)))
    for sign, places in ((1, own), (-1, own[:, [reference]])):
        working = rows[places][:, :, None]
        chances = np.exp(family.log_probabilities(family.from_working(working), theta))
        weights = sign * chances * scores[: len(chances), None, None] * _WEIGHTS
        effects += weights.sum(axis=(0, 2))
        slopes[places, np.arange(len(theta))] += (family.scores(working, theta) * weights).sum(
            (1, 3)
        )
    slopes = np.array([table.pull_back(column) for column in slopes.T])
    errors = np.nan * effects
    if apart.covariance is not None:
        errors = np.sqrt(np.vecdot(slopes, slopes @ apart.covariance))
    values = np.full((len(model.names), len(theta)), np.nan)
    values[names] = family.from_working(rows[own])
    return values, np.array([effects, errors])
