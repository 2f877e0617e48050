"""The order of a scale's labels, from the answers alone."""

import numpy as np


def label_scores(cells: np.ndarray, labels: list[str]) -> np.ndarray:
    """On the first axis of a multiple correspondence analysis of persons x items `cells`."""
    chosen = cells[:, :, None] == np.array(labels)
    size = np.sqrt(chosen.sum(axis=0).clip(1))
    centred = ((chosen - chosen.mean(axis=0)) / size).reshape(len(cells), -1)
    axis = np.linalg.svd(centred, full_matrices=False)[2][0].reshape(size.shape)
    # Reversed items run the other way, so the items' common pattern is taken.
    return np.linalg.svd(axis)[2][0] / np.linalg.norm(size, axis=0)
