"""The pairwise log likelihood of a factor model, and the sandwich covariance of its maximum.

`theta` holds the model's structure, then the thresholds.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from irtstudy.estimators.ordinal.tables import PairTables
from irtstudy.estimators.ordinal.threads import in_threads
from irtstudy.estimators.result import Runtime
from irtstudy.models.factor import FactorModel
from irtstudy.numerics.ordinal.pair_counts import look_up, sum_by_cut
from irtstudy.numerics.ordinal.pair_likelihood import pair_likelihood
from irtstudy.numerics.ordinal.polychoric import cell_scores
from irtstudy.numerics.positive_definite import cholesky

_PERSONS_PER_TASK = 4096
_PERSONS_IN_CACHE = 192


@dataclass(frozen=True)
class PairwiseLikelihood:
    tables: PairTables
    model: FactorModel

    def start(self) -> np.ndarray:
        return np.append(self.model.start(self.tables.rough_correlations), self.tables.thresholds)

    def split(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return theta[: self.model.size], theta[self.model.size :]

    def signs(self, theta: np.ndarray) -> np.ndarray:
        structure, thresholds = self.split(theta)
        return np.append(self.model.signs(structure), np.ones(len(thresholds)))

    def is_inside(self, theta: np.ndarray) -> bool:
        """Are Phi positive definite, the residual variances positive and the thresholds rising?"""
        structure, thresholds = self.split(theta)
        loadings, phi = self.model.matrices(structure)
        root = cholesky(phi)
        return bool(
            root is not None
            and ((loadings @ root) ** 2).sum(axis=1).max() < 1
            and ((thresholds[1:] > thresholds[:-1]) | self.tables.is_first_threshold[1:]).all()
        )

    def sampled_gradient(
        self, theta: np.ndarray, gamma: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, int]:
        """The gradient over pairs drawn with probability gamma, over gamma; and their number."""
        pairs = self.tables.pairs[rng.random(len(self.tables.pairs)) < gamma]
        return self._evaluate(theta, pairs, second_order=False)[1] / gamma, len(pairs)

    def derivatives(self, theta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The value, gradient and observed information over all pairs."""
        tables, structure = self.tables, self.split(theta)[0]
        value, gradient, by_rho, (rho_rho, cut_rho, cut_cut) = self._evaluate(
            theta, tables.pairs, True
        )
        jacobian = self.model.jacobian(structure, tables.pairs)
        among = (jacobian.T @ (jacobian * rho_rho[:, None])).toarray()
        among -= self.model.curvature(structure, by_rho)
        mixed = (jacobian.T @ self._by_pair(cut_rho)).toarray()
        cuts = cut_cut[np.ix_(tables.is_threshold, tables.is_threshold)]
        return value, gradient, np.block([[among, mixed], [mixed.T, cuts]])

    def covariance(
        self, theta: np.ndarray, bread: np.ndarray, runtime: Runtime, noise: float = 0
    ) -> np.ndarray:
        """H^-1 (J + noise V) H^-1. J and V sum the squared scores of persons and of pairs."""
        tables, (structure, thresholds) = self.tables, self.split(theta)
        rho = tables.at_pairs(self.model.implied(structure))
        scores = cell_scores(tables.starts, tables.cuts(thresholds), tables.pairs, rho)
        jacobian = self.model.jacobian(structure, tables.pairs)
        meat = self._squared_person_scores(scores, jacobian, runtime)
        if noise:
            by_rho, by_lower, by_upper = scores * tables.counts
            on_structure = jacobian * tables.at_pairs(tables.sum_by_pair(by_rho))[:, None]
            on_thresholds = self._by_pair(tables.sum_by_cut(by_lower, by_upper))
            pair_scores = sparse.hstack([on_structure, on_thresholds], format="csr")
            meat += noise * (pair_scores.T @ pair_scores).toarray()
        return bread @ meat @ bread

    def _evaluate(
        self, theta: np.ndarray, pairs: np.ndarray, second_order: bool
    ) -> tuple[float, np.ndarray, np.ndarray, list[np.ndarray]]:
        tables, (structure, thresholds) = self.tables, self.split(theta)
        first, second = pairs.T
        rho = self.model.implied(structure)[first, second]
        value, by_pair, by_cut, *information = pair_likelihood(
            tables.counts, tables.starts, tables.cuts(thresholds), pairs, rho, second_order
        )
        by_rho = np.zeros((tables.n_items, tables.n_items))
        by_rho[first, second] = by_rho[second, first] = by_pair
        gradient = np.concatenate(
            [self.model.gradient(structure, by_rho), by_cut[tables.is_threshold]]
        )
        return value, gradient, by_rho, information

    def _by_pair(self, by_cut_and_item: np.ndarray) -> sparse.csc_array:
        """Pairs x thresholds, from a value for each cut and each other item."""
        tables = self.tables
        number = tables.as_matrix(np.arange(1, len(tables.pairs) + 1)).astype(int) - 1
        rows = number[tables.item_of_slot[tables.is_threshold]]
        used = rows >= 0
        ends = np.append(0, np.cumsum(used.sum(axis=1)))
        entries = by_cut_and_item[tables.is_threshold][used]
        return sparse.csc_array((entries, rows[used], ends), shape=(len(tables.pairs), len(rows)))

    def _squared_person_scores(
        self, scores: np.ndarray, jacobian: sparse.csr_array, runtime: Runtime
    ) -> np.ndarray:
        tables = self.tables
        by_rho = scores[0].astype(np.float32)
        by_cuts = (scores[1] + 1j * scores[2]).astype(np.complex64)
        chain = jacobian.T.astype(np.float32)

        size = self.model.size + len(tables.thresholds)
        # Few persons give a singular covariance, which single precision would make indefinite.
        precision = np.float64 if tables.n_persons < 2 * size else np.float32

        def squared(slots: np.ndarray) -> tuple[np.ndarray, int]:
            block = np.empty((size, slots.shape[1]), precision)
            for start in range(0, slots.shape[1], _PERSONS_IN_CACHE):
                part = slice(start, start + _PERSONS_IN_CACHE)
                on_pairs = look_up(by_rho, slots[:, part].copy(), tables.pairs)
                block[: self.model.size, part] = chain @ on_pairs
                on_cuts = sum_by_cut(by_cuts, slots[:, part].T.copy())
                block[self.model.size :, part] = on_cuts[tables.is_threshold]
            return block @ block.T, slots.shape[1]

        total = np.zeros((size, size))
        for product, n_persons in in_threads(
            squared, tables.slots(_PERSONS_PER_TASK), runtime.cores
        ):
            total += product
            runtime.progress(n_persons / tables.n_persons)
        return total
