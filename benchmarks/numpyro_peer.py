"""`noncentered_cauchy` in NumPyro: jit-compiled, in float32, on the matrix of responses."""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist

_STAGE = 100


def _model(signs: jax.Array) -> None:
    n_persons, n_items = signs.shape
    theta = numpyro.sample("theta", dist.Normal().expand([n_persons]))
    z = numpyro.sample("z", dist.Normal().expand([2, n_items]))
    mu = numpyro.sample("mu", dist.Normal(0, jnp.array([1.0, 2.0])))
    tau = numpyro.sample("tau", dist.HalfCauchy().expand([2]))
    rho = 2 * numpyro.sample("rho", dist.Beta(4, 4)) - 1  # LKJ(4) in two dimensions
    alpha = jnp.exp(mu[0] + tau[0] * z[0])
    beta = mu[1] + tau[1] * (rho * z[0] + jnp.sqrt(1 - rho**2) * z[1])
    numpyro.factor("y", jax.nn.log_sigmoid(signs * alpha * (theta[:, None] - beta)).sum())


def sample(responses: np.ndarray, warmup: int, iterations: int) -> tuple[np.ndarray, float]:
    """One chain's tau_alpha, and the CPU seconds it took without compiling and warm-up."""
    data = (jnp.asarray(np.nan_to_num(2 * responses - 1), jnp.float32),)
    kernel = numpyro.infer.NUTS(_model)
    state = kernel.init(jax.random.PRNGKey(0), warmup, model_args=data, model_kwargs={})

    def step(state, _):
        state = kernel.sample(state, data, {})
        return state, jnp.exp(state.z["tau"][0])

    stage = jax.jit(lambda state: jax.lax.scan(step, state, length=_STAGE))
    for _ in range(warmup // _STAGE):
        state, _ = jax.block_until_ready(stage(state))
    start, draws = time.process_time(), []
    for _ in range(iterations // _STAGE):
        state, tau_alpha = jax.block_until_ready(stage(state))
        draws.append(tau_alpha)
    return np.concatenate(draws), time.process_time() - start
