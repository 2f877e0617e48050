"""The reference engine: Stan programs, through cmdstanpy."""

import errno
import logging
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from irtstudy.estimators.bayes.centering import Weights
from irtstudy.estimators.bayes.pools import fixed_parameters, pools_of
from irtstudy.estimators.bayes.sampling import Sample, SamplingError
from irtstudy.estimators.bayes.stan_compiler import compile_program
from irtstudy.estimators.result import Runtime
from irtstudy.estimators.settings import Mcmc
from irtstudy.models.irt import IrtModel
from irtstudy.models.population import Population
from irtstudy.paths import BUNDLE
from irtstudy.toolchains import find_cmdstan

_STATISTICS = {
    "divergent": "divergent__",
    "step_size": "stepsize__",
    "leapfrogs": "n_leapfrog__",
    "depth": "treedepth__",
    "acceptance": "accept_stat__",
    "energy": "energy__",
}


def built_in_executable(name: str) -> Path:
    return compile_program(BUNDLE / "stan" / f"{name}.stan", "--O1")


def response_data(responses: np.ndarray) -> dict[str, Any]:
    """The data of stan/include/responses.stan."""
    observed = ~np.isnan(responses.T)
    return {
        "n_persons": responses.shape[0],
        "n_items": responses.shape[1],
        "n_answers": observed.sum(axis=1),
        "person": np.nonzero(observed)[1] + 1,
        "y": responses.T[observed].astype(int),
    }


def format_data(model: IrtModel, weights: Weights, is_pooled: bool = True) -> dict[str, Any]:
    """The data of stan/include/formats.stan and population.stan."""
    pools = {pool.name: pool for pool in pools_of(model)}
    data = {
        "n_categories": model.n_categories,
        "is_graded": int(any(pool.is_log for pool in pools.values())),
        "has_guessing": int("guessing" in pools),
        "is_pooled": int(is_pooled),
    }
    for name in ("spacing", "guessing"):
        data[f"{name}_prior"] = list(pools[name].prior if name in pools else (0, 1, 1))
        data[f"{name}_weight"] = weights.get(name, [])
        data[f"fixed_{name}"] = pools[name].fixed if name in pools else []
    data |= {f"fixed_{name}": fixed_parameters(model)[name] for name in ("alpha", "beta")}
    return data | _population_data(model.population)


def _population_data(population: Population | None) -> dict[str, Any]:
    if population is None:
        empty = dict.fromkeys(("group", "covariates", "fixed_population", "population_sd"), ())
        return {"n_groups": 0, "n_terms": 0} | empty
    return {
        "n_groups": population.n_groups,
        "n_terms": len(population.units),
        "group": population.group + 1,
        "covariates": population.covariates.T,
        "fixed_population": np.where(population.is_free, np.nan, 0),
        "population_sd": population.prior_sds,
    }


def stan_model(executable: Path) -> Any:
    import cmdstanpy

    cmdstanpy.set_cmdstan_path(str(find_cmdstan()))
    cmdstanpy.utils.get_logger().setLevel(logging.CRITICAL)  # the fit's status says it all
    return cmdstanpy.CmdStanModel(exe_file=executable)


def sample(
    executable: Path,
    data: dict[str, Any],
    mcmc: Mcmc,
    seed: np.random.SeedSequence,
    runtime: Runtime,
) -> Sample:
    """Sample any program. `mu` and `tau` are split in two, and `theta` becomes `theta_joint`."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            fit = stan_model(executable).sample(
                data,
                chains=mcmc.chains,
                parallel_chains=runtime.cores,
                seed=int(seed.generate_state(1)[0] >> 1),
                iter_warmup=mcmc.warmup,
                iter_sampling=mcmc.iterations,
                thin=mcmc.thin,
                adapt_delta=mcmc.adapt_delta,
                output_dir=folder,
                show_progress=False,
            )
            variables, statistics = fit.stan_variables(), fit.method_variables()
        except (RuntimeError, ValueError) as error:
            # CmdStan does not notice a full disk, which is no fault of the method.
            if shutil.disk_usage(folder).free < 1_000_000:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder) from error
            raise SamplingError(f"a chain failed: {error}") from error
    runtime.progress(1.0)

    shape = (mcmc.chains, mcmc.kept, -1)
    draws = {name: x.reshape(shape) for name, x in variables.items() if x.size}
    if "theta" in draws:
        draws["theta_joint"] = draws.pop("theta")
    for name in ("mu", "tau"):
        if name in draws and draws[name].shape[2] == 2:
            draws[f"{name}_alpha"], draws[f"{name}_beta"] = np.split(draws.pop(name), 2, axis=2)
    return Sample(draws, {name: statistics[column].T for name, column in _STATISTICS.items()})
