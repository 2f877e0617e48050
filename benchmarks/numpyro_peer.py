"""The hierarchical models with half-Cauchy hyperpriors in NumPyro: jit-compiled, in float32."""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist

_STAGE = 100


def _model(responses: np.ndarray, centered: bool, model: str, pooled_centered: bool) -> None:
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
    numpyro.deterministic("items", jnp.concatenate([jnp.exp(log_alpha), beta]))
    if model != "2pl":
        return _other_items(responses, theta, jnp.exp(log_alpha), beta, model, pooled_centered)
    alpha, signs = jnp.exp(log_alpha), (2 * responses - 1).astype(np.float32)
    if np.isnan(responses).any():  # one response a row skips the missing ones
        person, item = np.nonzero(~np.isnan(responses))
        logits = signs[person, item] * alpha[item] * (theta[person] - beta[item])
    else:
        logits = signs * alpha * (theta[:, None] - beta)
    numpyro.factor("y", jax.nn.log_sigmoid(logits).sum())


def _pooled(mean: float, mean_sd: float, scale: float, shape: list[int], centered: bool):
    mu = numpyro.sample("mu_pool", dist.Normal(mean, mean_sd))
    tau = numpyro.sample("tau_pool", dist.HalfNormal(scale))
    if centered:
        return numpyro.sample("pool", dist.Normal(mu, tau).expand(shape))
    return mu + tau * numpyro.sample("pool", dist.Normal().expand(shape))


def _other_items(responses, theta, alpha, beta, model: str, centered: bool) -> None:
    """Of complete data, with the same number of categories in every item."""
    logits, y = alpha * (theta[:, None] - beta), responses.astype(int)
    if model == "3pl":
        guessing = jax.nn.sigmoid(_pooled(-1.4, 1, 0.5, [len(alpha)], centered))
        numpyro.deterministic("others", guessing)
        right = guessing + (1 - guessing) * jax.nn.sigmoid(logits)
        return numpyro.factor("y", jnp.log(jnp.where(y, right, 1 - right)).sum())
    top, scale = y.max(), 1 if model == "graded" else 2
    spacings = _pooled(0, scale, scale, [top - 1, len(alpha)], centered)
    spacings = jnp.exp(spacings) if model == "graded" else spacings
    offsets = jnp.pad(spacings.cumsum(axis=0), [(1, 0), (0, 0)])
    offsets -= offsets.mean(axis=0)
    numpyro.deterministic("others", (beta + offsets).ravel())
    chosen = (y == np.arange(top + 1)[:, None, None]).astype(np.float32)
    if model == "graded":  # products with masks are faster here than indexing
        cuts = (alpha * offsets)[:, None]
        above = jax.nn.log_sigmoid(logits - (chosen[1:] * cuts).sum(axis=0)) * (y > 0)
        below = jax.nn.log_sigmoid((chosen[:-1] * cuts).sum(axis=0) - logits) * (y < top)
        widths = chosen[1:-1].sum(axis=1) * jnp.log(-jnp.expm1(-alpha * spacings))
        return numpyro.factor("y", (above + below).sum() + widths.sum())
    sums = jnp.pad((alpha * offsets).cumsum(axis=0), [(1, 0), (0, 0)])
    levels = np.arange(top + 1.0)[:, None, None] * logits - sums[:, None]
    numpyro.factor("y", (chosen * levels).sum() - jax.nn.logsumexp(levels, axis=0).sum())


def sample(
    responses: np.ndarray,
    warmup: int,
    iterations: int,
    centered: bool,
    model: str = "2pl",
    pooled_centered: bool = False,
) -> tuple[dict[str, np.ndarray], float]:
    """One chain's draws, and the CPU seconds they took without compiling and warm-up."""
    kernel = numpyro.infer.NUTS(lambda: _model(responses, centered, model, pooled_centered))
    state = kernel.init(jax.random.PRNGKey(0), warmup, model_args=(), model_kwargs={})

    def step(state, _):
        state = kernel.sample(state, (), {})
        return state, state.z

    stage = jax.jit(lambda state: jax.lax.scan(step, state, length=_STAGE))
    for _ in range(warmup // _STAGE):
        state, _ = jax.block_until_ready(stage(state))
    start, stages = time.process_time(), []
    for _ in range(iterations // _STAGE):
        state, positions = jax.block_until_ready(stage(state))
        stages.append(positions)
    seconds = time.process_time() - start
    positions = jax.tree.map(lambda *parts: jnp.concatenate(parts), *stages)
    draws = jax.lax.map(kernel.postprocess_fn((), {}), positions)
    return {name: np.asarray(values) for name, values in draws.items()}, seconds
