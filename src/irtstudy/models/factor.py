"""The correlations that a factor model implies: rho = Lambda Phi Lambda', with unit variances."""

from collections.abc import Sequence
from copy import copy
from functools import cache, cached_property
from math import comb
from typing import Self

import numpy as np
from scipy import sparse

from irtstudy.models.parameters import ParameterTable, labels
from irtstudy.numerics.linkage import linked_sets
from irtstudy.numerics.starts import principal_axis


class FactorModel:
    """Which loadings and factor correlations are free, and between which codes thresholds lie.

    `pattern` is items x factors: 0 where a loading is 0, -1 for an item keyed in reverse, else 1.
    A `structure` vector holds the free loadings, factor by factor, then the free correlations.
    """

    def __init__(self, pattern: np.ndarray, correlated: np.ndarray | None = None):
        self.pattern = np.asarray(pattern, float)
        self.n_items, self.n_factors = self.pattern.shape
        self.factors, self.items = np.nonzero(self.pattern.T)
        self.n_loadings = len(self.items)
        self._pairs = np.triu_indices(self.n_factors, 1)
        table = ParameterTable.all_free(
            labels("loading", item=self.items, factor=self.factors),
            labels("correlation", factor=self._pairs[0], other_factor=self._pairs[1]),
        )
        if correlated is not None:
            table = table.fixing(self.n_loadings + np.flatnonzero(~correlated[self._pairs]), 0)
        self.table = self._structure = table
        self.size, free = table.n_free, table.free_labels[self.n_loadings :]
        self.left, self.right = free["factor"].copy(), free["other_factor"].copy()

    @property
    def is_simple(self) -> bool:
        """Whether no item loads on two factors."""
        return len(set(self.items)) == self.n_loadings

    def with_thresholds(self, categories: Sequence[np.ndarray]) -> Self:
        """With one between each two of an item's codes, whose `category` is the upper code."""
        above = [codes[1:] for codes in categories]
        items = np.repeat(np.arange(len(above)), list(map(len, above)))
        model = copy(self)
        model.table = self._structure.adding(
            labels("threshold", item=items, category=np.concatenate(above))
        )
        return model

    def matrices(self, structure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Lambda and Phi."""
        values = self._structure.expand(structure)
        loadings, phi = np.zeros(self.pattern.shape), np.eye(self.n_factors)
        loadings[self.items, self.factors] = values[: self.n_loadings]
        phi[self._pairs] = phi[self._pairs[::-1]] = values[self.n_loadings :]
        return loadings, phi

    def pack(self, loadings: np.ndarray, phi: np.ndarray) -> np.ndarray:
        return np.concatenate([loadings[self.items, self.factors], phi[self.left, self.right]])

    def implied(self, structure: np.ndarray) -> np.ndarray:
        """Items x items correlations, with each item's communality on the diagonal."""
        loadings, phi = self.matrices(structure)
        return loadings @ phi @ loadings.T

    def gradient(self, structure: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The gradient of sum(weights * implied) / 2, for symmetric weights."""
        loadings, phi = self.matrices(structure)
        pulled = weights @ loadings
        return self.pack(pulled @ phi, loadings.T @ pulled)

    def curvature(self, structure: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The Hessian of sum(weights * implied) / 2, for symmetric weights."""
        loadings, phi = self.matrices(structure)
        pulled, own = (weights @ loadings)[self.items], self.factors[:, None]
        mixed = (own == self.left) * pulled[:, self.right]
        mixed += (own == self.right) * pulled[:, self.left]
        among = weights[self.items[:, None], self.items] * phi[own, self.factors]
        return np.block([[among, mixed], [mixed.T, np.zeros((len(self.left), len(self.left)))]])

    def jacobian(self, structure: np.ndarray, pairs: np.ndarray) -> sparse.csr_array:
        """The derivatives of the implied entries at `pairs`, which may pair an item with itself."""
        loadings, phi = self.matrices(structure)
        spread = loadings @ phi
        own, other = self._by_item[pairs[:, 0]], self._by_item[pairs[:, 1]]
        factor, value = np.append(self.factors, -1), np.append(structure[: self.n_loadings], 0)
        place = np.full((self.n_factors + 1, self.n_factors + 1), -1)
        free = np.arange(self.n_loadings, self.size)
        place[self.left, self.right] = place[self.right, self.left] = free
        columns = [own, other, place[factor[own][:, :, None], factor[other][:, None]]]
        values = [
            spread[pairs[:, 1:], factor[own]],
            spread[pairs[:, :1], factor[other]],
            value[own][:, :, None] * value[other][:, None],
        ]
        column, entry = (
            np.hstack([part.reshape(len(pairs), -1) for part in parts])
            for parts in (columns, values)
        )
        used = column >= 0
        ends = np.concatenate([[0], np.cumsum(used.sum(axis=1))])
        return sparse.csr_array((entry[used], column[used], ends), shape=(len(pairs), self.size))

    def undetermined(self, pairs: np.ndarray) -> np.ndarray:
        """Which parameters can move or flip together, and change none of `pairs`' correlations."""
        if not len(pairs):
            return np.ones(self.size, bool)
        if self.n_factors == 1 and self.size >= 3 and len(pairs) == comb(self.n_items, 2):
            return np.zeros(self.size, bool)  # the usual case, without the algebra
        generic = np.random.default_rng(0).uniform(0.3, 0.9, self.size)
        jacobian = self.jacobian(generic, pairs)
        information = (jacobian.T @ jacobian).toarray()
        if np.linalg.eigvalsh(information)[0] > 1e-10:
            return self._mirrorable(pairs)
        values, vectors = np.linalg.eigh(information)
        return np.abs(vectors[:, values <= max(1e-10, values[0])]).max(axis=1) > 1e-5

    def signs(self, structure: np.ndarray) -> np.ndarray:
        """What to multiply `structure` by, so that each factor's keyed loadings sum above 0."""
        sums = (self.matrices(structure)[0] * self.pattern).sum(axis=0)
        return self.turning(sums < 0)

    def turning(self, is_turned: np.ndarray) -> np.ndarray:
        """What to multiply a structure by, to turn these factors round."""
        sign = np.where(is_turned, -1.0, 1.0)
        return np.concatenate([sign[self.factors], sign[self.left] * sign[self.right]])

    def start(self, correlations: np.ndarray) -> np.ndarray:
        """Each factor's principal axis, and their correlations, well inside the admissible region.

        `correlations` has 0 on its diagonal.
        """
        loadings = np.zeros(self.pattern.shape)
        left = correlations.copy()
        # Broad factors go first, so that a factor inside another starts from what that one leaves.
        for factor in np.argsort(-np.count_nonzero(self.pattern, axis=0), kind="stable"):
            members = np.flatnonzero(self.pattern[:, factor])
            block = np.ix_(members, members)
            loadings[members, factor] = axis = principal_axis(left[block], 0.9)
            left[block] -= np.outer(axis, axis) - np.diag(axis**2)
        weights = loadings / (loadings**2).sum(axis=0)
        structure = self.pack(loadings, (weights.T @ left @ weights).clip(-0.9, 0.9))
        smallest = np.linalg.eigvalsh(self.matrices(structure)[1])[0]
        structure[self.n_loadings :] *= 0.95 / max(1 - smallest, 0.95)
        communality = self.implied(structure).diagonal()[self.items]
        structure[: self.n_loadings] *= np.sqrt(0.85 / np.maximum(communality, 0.85))
        return structure * self.signs(structure)

    def _mirrorable(self, pairs: np.ndarray) -> np.ndarray:
        """Loadings that no chain of pairs links with most of their factor: either sign fits."""
        together = np.zeros((self.n_items, self.n_items), bool)
        together[pairs[:, 0], pairs[:, 1]] = True
        sets = linked_sets(together)[self.items]
        main = [
            np.bincount(sets[self.factors == f], minlength=1).argmax()
            for f in range(self.n_factors)
        ]
        return np.append(sets != np.take(main, self.factors), np.zeros(len(self.left), bool))

    @cached_property
    def _by_item(self) -> np.ndarray:
        """For each item, where its loadings lie in `structure`, padded with -1."""
        places = np.full(self.pattern.shape, -1)
        places[self.items, self.factors] = np.arange(self.n_loadings)
        return -np.sort(-places, axis=1)[:, : np.bincount(self.items).max()]


@cache
def one_factor(n_items: int) -> FactorModel:
    return FactorModel(np.ones((n_items, 1)))
