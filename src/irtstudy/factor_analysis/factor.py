"""`irtstudy.factor`."""

import os
import warnings
from collections.abc import Sequence
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from irtstudy.errors import InputError, check_seed, did_you_mean, in_keywords, listed, offer_nearest
from irtstudy.estimators.faults import Fault
from irtstudy.estimators.methods import METHODS, estimate
from irtstudy.estimators.ordinal.checks.conditional_items import conditional_items
from irtstudy.estimators.ordinal.checks.missing_codes import refuse_missing_codes
from irtstudy.estimators.ordinal.correlations import copies, polychoric_correlations
from irtstudy.estimators.ordinal.scores import factor_scores
from irtstudy.estimators.ordinal.solution import (
    constant_items,
    perfect_pairs,
    unidentified,
)
from irtstudy.estimators.ordinal.tables import PairTables, as_bytes, observed_categories
from irtstudy.estimators.ordinal.threads import one_blas_thread
from irtstudy.estimators.result import Runtime, Status
from irtstudy.estimators.settings import Factor, Stochastic
from irtstudy.factor_analysis.messages import explain, remarks
from irtstudy.factor_analysis.result import FactorFit, parameter_table, residual_table, srmr
from irtstudy.factor_analysis.specification import ModelSource, Specification, specify
from irtstudy.factor_analysis.spool import Spool
from irtstudy.names import words
from irtstudy.numerics.ordinal.polychoric import MOST_CATEGORIES
from irtstudy.reading.formats import Source
from irtstudy.reading.reader import ResponseReader
from irtstudy.validation import validate

MAX_CATEGORIES_IN_ALL = 4500
ESTIMATORS = sorted(name for name, method in METHODS.items() if method.fits_factor_models)
_BYTES_IN_MEMORY = 2**27


def factor(
    responses: Source,
    model: ModelSource,
    *,
    estimator: str = "pairwise",
    se: bool = True,
    seed: int = 0,
    gamma: float | None = None,
    factors: str | Sequence[str] | None = None,
    scores: bool = False,
    cores: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> FactorFit:
    """Fit a confirmatory factor model to ordinal `responses`: a DataFrame, an array or a file.

    model: lavaan syntax, a file of it, or a key table with the columns scale, item and sign.
    estimator: pairwise, stochastic_pairwise, ulsmv or wlsmv.
    se: compute sandwich standard errors, in a second pass over the persons.
    seed, gamma: the stochastic estimator's random stream, and its share of pairs at each step.
    factors: fit only these of the model's factors, as names, ranges (A:B) or patterns (N*).
    scores: also give each person's factor scores.
    Other keywords are those of `read_responses`.

    A fit that is inadmissible or did not converge is returned with a warning: see its `status`.
    """
    settings, shown = _settings(estimator, se, seed, gamma)
    cores = cores or os.cpu_count() or 1
    spec = specify(model, factors)
    reader = ResponseReader(responses, ordinal=True, expected=spec.items, **reading)
    _refuse_unknown_items(reader, spec)
    all_pairs = np.column_stack(np.triu_indices(len(spec.items), 1))
    _refuse(unidentified(spec.model, all_pairs), spec)

    def bar(title: str, **options: Any) -> tqdm:
        return tqdm(desc=title, disable=None if progress else True, delay=1, leave=False, **options)

    # The cores go to passes over the persons. On these small matrices, BLAS threads only wait.
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file, one_blas_thread():
        spool, ids = Spool(file), []
        with bar("Reading", unit=" persons", unit_scale=True) as reading_bar:
            for persons, values in reader.chunks():
                spool.append(as_bytes(values))
                ids += [persons] if scores else []
                reading_bar.update(len(persons))
        tables = _tables(spool, spec)
        if len(tables.pairs) < len(all_pairs):
            _refuse(unidentified(spec.model, tables.pairs), spec)
        refuse_missing_codes(tables, spec.items, spec.model.pattern, words(reading.get("missing")))

        share: dict[str, Any] = {"total": 1, "bar_format": "{l_bar}{bar}| {elapsed}", "miniters": 0}
        with bar("Fitting", **share) as fitting_bar:
            stream, runtime = (
                np.random.SeedSequence(shown.get("seed", 0)),
                Runtime(cores, fitting_bar.update),
            )
            fit = estimate(estimator, tables, spec.model, settings, stream, runtime)
        polychoric = polychoric_correlations(tables)[0]
        fit = fit.with_fault(
            conditional_items(tables) or perfect_pairs(tables, copies(tables, polychoric))
        )
        free, score_table = fit.free_parameters().value, None
        if scores and fit.status == Status.OK:
            with bar("Scoring", **share) as scoring_bar:
                found = factor_scores(tables, spec.model, free, Runtime(cores, scoring_bar.update))
            index = ids[0].append(ids[1:])
            if isinstance(responses, pd.DataFrame) and reader.summary.id_column is None:
                index = responses.index  # numbered from 1, scores would join their neighbour's row
            score_table = _score_table(spec, index, *found)

    message = explain(fit.fault, spec) if fit.fault else ""
    if message:
        warnings.warn(in_keywords(message), RuntimeWarning, stacklevel=2)
    structure = free[: spec.model.size]
    loadings, phi = spec.model.matrices(structure)
    residuals = residual_table(spec, tables, polychoric, structure)
    return FactorFit(
        parameters=parameter_table(spec, tables, fit, reader.label),
        loadings=pd.DataFrame(loadings, spec.items, spec.factors).where(spec.model.pattern != 0),
        correlations=pd.DataFrame(phi, spec.factors, spec.factors),
        residuals=residuals,
        status=fit.status,
        message=message,
        settings=shown,
        diagnostics={"srmr": srmr(residuals, len(spec.items))} | fit.diagnostics,
        trace=pd.DataFrame(fit.trace),
        data=reader.summary,
        notes=remarks(spec, tables, structure, fit.diagnostics),
        scores=score_table,
    )


def _settings(
    estimator: str, se: bool, seed: int, gamma: float | None
) -> tuple[Factor, dict[str, Any]]:
    """As the estimator takes them, and as the result shows them."""
    if estimator not in ESTIMATORS:
        offer = did_you_mean(str(estimator), ESTIMATORS)
        raise InputError(f"There is no estimator '{estimator}'. {offer}")
    if se not in (True, False):
        raise InputError(f"se is True or False, not {se!r}.")
    kind: Any = METHODS[estimator].settings
    if gamma is not None and kind is not Stochastic:
        raise InputError(f"gamma is a setting of stochastic_pairwise, not of {estimator}.")
    settings = validate(kind, {} if gamma is None else {"gamma": gamma}).for_own_data(bool(se))
    shown = {"estimator": estimator, "se": bool(se)}
    if kind is Stochastic:
        check_seed(seed)
        shown |= {"gamma": settings.gamma, "seed": int(seed)}
    return settings, shown


def _refuse_unknown_items(reader: ResponseReader, spec: Specification) -> None:
    if not reader.absent:
        return
    item, *others = reader.absent
    offer = offer_nearest(item, set(reader.names) - set(reader.items))
    also = f" Also missing: {listed(others)}." if others else ""
    raise InputError(f"{spec.places[item]}: the data have no answers to '{item}'. {offer}{also}")


def _refuse(fault: Fault | None, spec: Specification) -> None:
    if fault:
        raise InputError(explain(fault, spec))


def _tables(spool: Spool, spec: Specification) -> PairTables:
    categories = observed_categories(spool)
    sizes = list(map(len, categories))
    if max(sizes) > MOST_CATEGORIES or sum(sizes) > MAX_CATEGORIES_IN_ALL:
        raise InputError(
            f"The items have {sum(sizes):,} categories in all, and {spec.items[np.argmax(sizes)]} "
            f"has {max(sizes)}; the limits are {MAX_CATEGORIES_IN_ALL:,} and {MOST_CATEGORIES}. "
            "Merge categories, or choose fewer factors with --factors."
        )
    tables = PairTables(spool, categories)
    _refuse(constant_items(tables), spec)
    return tables


def _score_table(
    spec: Specification, ids: pd.Index, modes: np.ndarray, sds: np.ndarray, answered: np.ndarray
) -> pd.DataFrame:
    parts = [
        pd.DataFrame(modes, ids, spec.factors, copy=False),
        pd.DataFrame(sds, ids, spec.factors, copy=False).add_suffix("_sd"),
        pd.DataFrame({"n_answered": answered, "scored": answered > 0}, ids),
    ]
    return pd.concat(parts, axis=1)
