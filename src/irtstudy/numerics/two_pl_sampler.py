"""The sampler, compiled for the 2PL posterior."""

import numpy as np

from irtstudy.numerics.chain import Chain, advance_for
from irtstudy.numerics.jit import kernel
from irtstudy.numerics.posterior import Posterior, log_density

_advance = advance_for(log_density)


@kernel
def evaluate(model: Posterior, position: np.ndarray, gradient: np.ndarray) -> float:
    return log_density(model, position, gradient)


@kernel
def advance(model: Posterior, chain: Chain, rng: np.random.Generator, until: int) -> None:
    """Run the chain until it has done `until` iterations, warm-up included."""
    _advance(model, chain, rng, until)
