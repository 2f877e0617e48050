"""The hierarchical 2PL with half-Cauchy hyperpriors in NumPyro: jit-compiled, in float32."""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist

_STAGE = 100


def _model(responses: np.ndarray, centered: bool) -> None:
    n_persons, n_items = responses.shape
    theta = numpyro.sample("theta", dist.Normal().expand([n_persons]))
    mu = numpyro.sample("mu", dist.Normal(0, jnp.array([1.0, 2.0])))
    tau = numpyro.sample("tau", dist.HalfCauchy().expand([2]))
    rho = 2 * numpyro.sample("rho", dist.Beta(4, 4)) - 1  # LKJ(4) in two dimensions
    rest = tau[1] * jnp.sqrt(1 - rho**2)
    if centered:
        log_alpha = numpyro.sample("log_alpha", dist.Normal(mu[0], tau[0]).expand([n_items]))
        expected = mu[1] + tau[1] * rho * (log_alpha - mu[0]) / tau[0]
        beta = numpyro.sample("beta", dist.Normal(expected, rest))
    else:
        z = numpyro.sample("z", dist.Normal().expand([2, n_items]))
        log_alpha, beta = mu[0] + tau[0] * z[0], mu[1] + tau[1] * rho * z[0] + rest * z[1]
    alpha, signs = jnp.exp(log_alpha), (2 * responses - 1).astype(np.float32)
    if np.isnan(responses).any():  # one response a row skips the missing ones
        person, item = np.nonzero(~np.isnan(responses))
        logits = signs[person, item] * alpha[item] * (theta[person] - beta[item])
    else:
        logits = signs * alpha * (theta[:, None] - beta)
    numpyro.factor("y", jax.nn.log_sigmoid(logits).sum())


def sample(
    responses: np.ndarray, warmup: int, iterations: int, centered: bool
) -> tuple[np.ndarray, float]:
    """One chain's tau_alpha, and the CPU seconds it took without compiling and warm-up."""
    kernel = numpyro.infer.NUTS(lambda: _model(responses, centered))
    state = kernel.init(jax.random.PRNGKey(0), warmup, model_args=(), model_kwargs={})

    def step(state, _):
        state = kernel.sample(state, (), {})
        return state, jnp.exp(state.z["tau"][0])

    stage = jax.jit(lambda state: jax.lax.scan(step, state, length=_STAGE))
    for _ in range(warmup // _STAGE):
        state, _ = jax.block_until_ready(stage(state))
    start, draws = time.process_time(), []
    for _ in range(iterations // _STAGE):
        state, tau_alpha = jax.block_until_ready(stage(state))
        draws.append(tau_alpha)
    return np.concatenate(draws), time.process_time() - start
