"""The verdict on a stochastic fit, where its own noise could decide it."""

from dataclasses import replace

import numpy as np

from irtstudy.estimators.ordinal.checks.rough_errors import errors_at_zero
from irtstudy.estimators.ordinal.pairwise import fit_pairwise
from irtstudy.estimators.ordinal.solution import Solution, improper
from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.result import Runtime
from irtstudy.models.factor import FactorModel

# In standard errors: how near a bound is near, and how far from 0 a loading is firm.
_NEAR, _FIRM = 2, 4


def settled(
    sampled: Solution, tables: PairTables, model: FactorModel, se: bool, runtime: Runtime
) -> Solution:
    """The sampled fit if it is sound, and otherwise that of all pairs, with its verdict."""
    if not sampled.fault:
        if not _is_close_call(sampled.structure, tables, model):
            return sampled
        exact = fit_pairwise(tables, model, se=False)
        if not exact.fault:
            return sampled
    else:
        exact = fit_pairwise(tables, model, se, runtime)
    diagnostics = exact.diagnostics | {"finished_by_newton": 1}
    diagnostics["pairs_evaluated"] += sampled.diagnostics["pairs_evaluated"]
    return replace(exact, diagnostics=diagnostics, trace=sampled.trace)


def _is_close_call(structure: np.ndarray, tables: PairTables, model: FactorModel) -> bool:
    """Is a bound near, or a factor so weak that sampling may stop on a slope that leads to one?"""
    if improper(model, structure, _NEAR / np.sqrt(tables.n_answers.min())):
        return True
    errors = errors_at_zero(structure, tables, model)
    is_firm = np.abs(structure[: model.n_loadings]) > _FIRM * errors
    return bool(np.bincount(model.factors, is_firm).min() < 3)
