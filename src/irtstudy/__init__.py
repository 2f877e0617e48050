"""Simulation studies and small-sample calibration in item response theory."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the command line starts without numpy.
_HOMES = {
    "DataSet": "irtstudy.study.dataset",
    "Estimate": "irtstudy.estimators.result",
    "Fit": "irtstudy.estimators.result",
    "InputError": "irtstudy.errors",
    "PValues": "irtstudy.estimators.result",
    "Parameter": "irtstudy.models.items.own",
    "Status": "irtstudy.estimators.result",
    "calibrate": "irtstudy.calibration.calibrate",
    "dif": "irtstudy.dif_analysis.dif",
    "factor": "irtstudy.factor_analysis.factor",
    "load_results": "irtstudy.study.analysis.results",
    "read_responses": "irtstudy.reading.reader",
    "score": "irtstudy.calibration.persons",
    "simulate": "irtstudy.study.generators.registry",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irtstudy' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
