"""`noncentered_cauchy` in the paper's 12 cells: the numba engine, two Stan programs and NumPyro."""

import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import irtstudy
from benchmarks.pages import markdown_table
from irtstudy.estimators.bayes.diagnostics import effective_sample_size
from irtstudy.estimators.bayes.numba_engine import start_chain
from irtstudy.estimators.bayes.paper import stan_data, target
from irtstudy.estimators.bayes.stan_compiler import compile_program
from irtstudy.estimators.bayes.stan_engine import built_in_executable, stan_model
from irtstudy.estimators.settings import Cauchy
from irtstudy.models.irt import two_pl_model
from irtstudy.numerics.mcmc.chain import Chain

CELLS = [(n, k) for k in (25, 50) for n in (50, 75, 100, 150, 200, 500)]
SETTINGS = Cauchy(warmup=1000, iterations=1000, thin=1)


class Speed(NamedTuple):
    seconds: float  # per iteration
    ess: float  # of tau_alpha, per draw

    @property
    def ess_per_second(self) -> float:
        return self.ess / self.seconds


def ess_per_draw(draws: np.ndarray) -> float:
    return effective_sample_size(draws[..., None])[0] / draws.size


def time_numba(responses: np.ndarray, program: str = "noncentered") -> tuple[Speed, list[Chain]]:
    """Set-up and warm-up are included, which the peers are spared."""
    chains, length = [], SETTINGS.warmup + SETTINGS.iterations
    start = time.process_time()
    aim = target(program, responses, two_pl_model(responses.shape[1]), SETTINGS)
    for rng in np.random.default_rng(0).spawn(SETTINGS.chains):
        model = aim.posterior(SETTINGS)
        chains.append(start_chain(model, SETTINGS, rng, aim.sampler))
        aim.sampler.advance(model, chains[-1], rng, length)
    seconds = (time.process_time() - start) / (length * len(chains))
    tau_alpha = np.exp([chain.draws[:, model.hyper + 2] for chain in chains])
    return Speed(seconds, ess_per_draw(tau_alpha)), chains


def time_stan(responses: np.ndarray, chains: list[Chain], *, paper: bool) -> float:
    """Seconds per iteration, as Stan carries on each warmed-up chain with its step and metric."""
    n, k = responses.shape
    order = np.arange(n + 2 * k + 5)
    if paper:
        executable = compile_program(Path(__file__).with_name("paper.stan"))
        person, item = np.indices(responses.shape).reshape(2, -1) + 1
        data = {"n_persons": n, "n_items": k, "n_rows": n * k, "person": person, "item": item}
        data["y"] = responses.ravel().astype(int)
        order[n:-5] = order[n:-5].reshape(2, k).T.ravel()
    else:
        executable = built_in_executable("noncentered")
        data = stan_data("noncentered", responses, SETTINGS)
    iterations, seconds = max(15, 200_000 // responses.size), 0.0
    for chain in chains:
        free = chain.work.free
        theta, z, mu, log_tau, rho = np.split(chain.draws[-1, free].astype(float), [n, -5, -3, -1])
        start = {"theta": theta, "mu": mu, "tau": np.exp(log_tau)}
        start["z"] = z.reshape(2, k) if paper else z.reshape(2, k).T
        start["L_Omega"] = [[1, 0], [np.tanh(rho[0]), 1 / np.cosh(rho[0])]]
        with tempfile.TemporaryDirectory() as folder:
            stan_model(executable).sample(
                data,
                chains=1,
                seed=0,
                inits=start,
                iter_warmup=0,
                iter_sampling=iterations,
                thin=5,
                adapt_engaged=False,
                step_size=float(chain.state["step_size"][0]),
                inv_metric=chain.work.scale[free][order].astype(float) ** 2,
                output_dir=folder,
                show_progress=False,
            )
            output = next(Path(folder).glob("*.csv")).read_text()
        seconds += float(re.findall(r"([\d.]+) seconds \(Sampling\)", output)[0])
    return seconds / (iterations * len(chains))


def time_numpyro(responses: np.ndarray, iterations: int = 1500, centered: bool = False) -> Speed:
    from benchmarks import numpyro_peer

    draws, seconds = numpyro_peer.sample(responses, iterations // 3, iterations, centered)
    return Speed(seconds / iterations, ess_per_draw(draws["tau"][None, :, 0]))


def time_cell(n: int, k: int) -> list[Speed]:
    responses = irtstudy.simulate(n_persons=n, n_items=k, seed=1000 * n + k).responses
    numba, chains = time_numba(responses)
    stan = [Speed(time_stan(responses, chains, paper=paper), numba.ess) for paper in (False, True)]
    return [numba, *stan, time_numpyro(responses)]


def measure() -> str:
    time_numba(np.eye(4))  # compiles
    cells = {f"{n}, {k}": time_cell(n, k) for n, k in CELLS}
    seconds = {cell: [each.seconds for each in speeds] for cell, speeds in cells.items()}
    seconds["sum"] = list(np.sum(list(seconds.values()), axis=0))
    names = ["N, k", "numba", "our Stan program", "the paper's formulation", "NumPyro"]
    per_iteration = markdown_table(
        [*names, "paper / numba"],
        [
            [cell, *(f"{1000 * each:.3g}" for each in row), f"{row[2] / row[0]:,.0f}x"]
            for cell, row in seconds.items()
        ],
    )
    rates = {cell: [each.ess_per_second for each in speeds] for cell, speeds in cells.items()}
    per_second = markdown_table(
        [*names, "numba / NumPyro"],
        [
            [cell, *(f"{each:,.{int(each < 100)}f}" for each in row), f"{row[0] / row[3]:.0f}x"]
            for cell, row in rates.items()
        ],
    )
    return (
        f"Milliseconds per iteration:\n\n{per_iteration}\n\n"
        f"ESS of tau_alpha per second:\n\n{per_second}"
    )
