"""Tests whose persons get different items: by cohort, by chance, or by their own answers.

Each design takes a random state and a number of persons. It returns the responses, and the form
that each person was given.
"""

import numpy as np
from scipy.special import expit, log_expit

from validation.designs import DESIGNS

_NODES = np.linspace(-4, 4, 41)


def common_block(n_forms, common=15, own=15):
    return np.hstack([np.ones((n_forms, common), bool), np.eye(n_forms, dtype=bool).repeat(own, 1)])


def blocks(n_blocks, n_forms, offsets, size):
    """Form f has the blocks f + offsets, around a circle."""
    return np.isin((np.arange(n_blocks) - np.arange(n_forms)[:, None]) % n_blocks, offsets).repeat(
        size, axis=1
    )


TWO, THREE = common_block(2), common_block(3, 10, 10)
CHAIN, BALANCED = blocks(4, 3, (0, 1), 10), blocks(7, 7, (0, 1, 3), 6)
THIRTEEN = blocks(13, 13, (0, 1, 3, 9), 6)


def items(rng, n_items, shift=0.0):
    return np.exp(rng.uniform(*np.log([0.8, 2.2]), n_items)), rng.standard_normal(n_items) + shift


def answer(rng, theta, alpha, beta, categories=2):
    """Under the graded model, with thresholds 0.8 apart."""
    reached = theta[:, None] + rng.logistic(size=(len(theta), len(beta))) / alpha - beta
    return np.clip(np.floor(reached / 0.8 + categories / 2), 0, categories - 1)


def with_blanks(rng, responses, theta, omitted, is_speeded):
    """The weaker a person, the more they omit, and the earlier they may stop."""
    asked = ~np.isnan(responses)
    place = asked.cumsum(axis=1) / asked.sum(axis=1, keepdims=True)
    is_blank = rng.random(asked.shape) < 2 * omitted * expit(-theta)[:, None]
    if is_speeded:
        is_blank |= place > (1 + 0.2 * theta + rng.normal(0, 0.15, len(theta)))[:, None]
    is_blank[np.arange(len(theta)), asked.argmax(axis=1)] &= (asked & ~is_blank).any(axis=1)
    return np.where(is_blank, np.nan, responses)


def cohorts(
    rng, n, forms=TWO, gap=0.0, shares=None, categories=2, reverse=0, omitted=0, is_speeded=False
):
    """Each form's takers are `gap` SDs abler than those of the one before."""
    form = rng.choice(len(forms), n, p=shares)
    theta = rng.standard_normal(n) + gap * (form - (len(forms) - 1) / 2)
    answers = answer(rng, theta, *items(rng, forms.shape[1]), categories)
    answers = np.where(rng.random(forms.shape[1]) < reverse, categories - 1 - answers, answers)
    responses = np.where(forms[form], answers, np.nan)
    return with_blanks(rng, responses, theta, omitted, is_speeded), form


def stages(
    rng,
    n,
    router=10,
    modules=2,
    n_stages=2,
    by="sum",
    at_random=0.0,
    shares=None,
    categories=2,
    omitted=0,
    last=0,
    noise=0.0,
):
    """Modules of ten items follow the router, and then `last` items for all. A form is a path."""
    theta, path = rng.standard_normal(n), np.zeros(n, int)
    alpha, beta = items(rng, router)
    responses = answer(rng, theta, alpha, beta, categories)
    levels = np.linspace(-1, 1, modules).repeat(10)
    cuts = np.cumsum(shares or [1 / modules] * modules)[:-1]
    for _ in range(n_stages - 1):
        score = np.nansum(responses, axis=1) if by == "sum" else _estimate(responses, alpha, beta)
        if noise:
            score += rng.normal(0, noise * score.std(), n)
        # A cut lies between two scores, and as near to its share of the persons as it can.
        _, places, counts = np.unique(score, return_inverse=True, return_counts=True)
        module = np.searchsorted(cuts, (counts.cumsum() - counts / 2) / n)[places]
        module = np.where(rng.random(n) < at_random, rng.integers(modules, size=n), module)
        new = items(rng, len(levels), levels)
        is_asked = np.arange(len(levels)) // 10 == module[:, None]
        added = np.where(is_asked, answer(rng, theta, *new, categories), np.nan)
        responses, path = np.hstack([responses, added]), path * modules + module
        alpha, beta = np.r_[alpha, new[0]], np.r_[beta, new[1]]
    responses = np.hstack([responses, answer(rng, theta, *items(rng, last), categories)])
    path = np.unique(path, return_inverse=True)[1]
    return with_blanks(rng, responses, theta, omitted, False), path


def _estimate(responses, alpha, beta):
    logits = alpha[:, None] * (_NODES - beta[:, None])
    log_likelihood = (responses == 1) @ log_expit(logits) + (responses == 0) @ log_expit(-logits)
    weights = np.exp(log_likelihood - _NODES**2 / 2)
    return (weights @ _NODES / weights.sum(axis=1)).round(9)


def skip_logic(rng, n, common=10, branches=2):
    """The answer to the first item opens one further block, and with two branches shuts another."""
    alpha, beta = items(rng, common + 20)
    answers = answer(rng, rng.standard_normal(n), alpha, np.r_[beta[0] / 2, beta[1:]])
    forms, form = common_block(2, common, 10), answers[:, 0].astype(int)
    forms[1] |= branches == 1
    return np.where(forms[form], answers, np.nan), form


def item_by_item(rng, n, n_items=60):
    alpha, beta = items(rng, n_items)
    answers = answer(rng, rng.standard_normal(n), alpha, beta)
    return np.where(DESIGNS["adaptive"](answers, alpha, beta, rng), answers, np.nan), None


def free_choice(rng, n, common=10, offered=8, chosen=4):
    """Besides the common items, each person answers those that lie nearest to their ability."""
    theta, (alpha, beta) = rng.standard_normal(n), items(rng, common + offered)
    dislike = np.abs(theta[:, None] - beta[common:]) + rng.gumbel(size=(n, offered))
    asked = np.hstack([np.ones((n, common), bool), dislike.argsort().argsort() < chosen])
    return np.where(asked, answer(rng, theta, alpha, beta), np.nan), None
