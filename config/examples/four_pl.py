"""The four-parameter model, as an item model of your own.

irtstudy calibrate answers.csv --model four_pl:four_pl --out exam
"""

import numpy as np
from scipy.special import expit

from irtstudy import Parameter

# Each is estimated as a logit between its bounds, under a normal prior around its start.
GUESSING = Parameter(0.15, between=(0, 0.5), prior_sd=0.7)
CEILING = Parameter(0.93, between=(0.5, 1), prior_sd=0.7)


def four_pl(theta, alpha, beta, guessing=GUESSING, ceiling=CEILING):
    """The log probabilities of a wrong and of a right answer. All arguments broadcast."""
    right = guessing + (ceiling - guessing) * expit(alpha * (theta - beta))
    return np.log1p(-right), np.log(right)
