"""Person scores for a user's method, where all that it returns is known to be part of a 2PL."""

from dataclasses import replace

from irtstudy.estimators.marginal.scoring import person_scores
from irtstudy.estimators.result import Fit
from irtstudy.models.irt import two_pl_model
from irtstudy.models.responses import Responses
from irtstudy.study.dataset import FOCAL_NAMES, DataSet

_ITEM_PARAMETERS = {"alpha", "beta", "intercept", "intercepts"}
_QUALIFIERS = {"mu", "tau", "sigma", "rho", "mean", "sd", "se", "var", "log", "raw", "z"}
_OTHERS = {"log_lik", "y_rep", *FOCAL_NAMES}


def with_scores(fit: Fit, data: DataSet) -> Fit:
    """Add the person scores that built-in methods have, unless the method gave its own."""
    if not (_suits_two_pl(data) and _is_two_pl(fit, data.responses.shape[1])):
        return fit
    fit = replace(fit, model=two_pl_model(data.responses.shape[1]))
    return replace(fit, estimates=person_scores(data.responses, fit) | fit.estimates)


def _suits_two_pl(data: DataSet) -> bool:
    """Are the answers 0 or 1, from one trait?"""
    answers, theta = data.responses, data.truth.get("theta")
    has_one_trait = theta is None or len(theta) == len(answers)
    return has_one_trait and not len(Responses.right_or_wrong(answers).undeclared())


def _is_two_pl(fit: Fit, n_items: int) -> bool:
    """A third item parameter can have any name, so every name must be a known one."""
    lengths = {name: len(estimate.value) for name, estimate in fit.estimates.items()}
    # The hierarchy of the programs in stan/. At other lengths, these names mean other things.
    hierarchy = {"rho": 1, "mu": 2, "tau": 2, "Sigma": 4, "Omega": 4, "L_Omega": 4}
    hierarchy |= {"z": 2 * n_items, "xi": 2 * n_items}
    return lengths.get("alpha") == lengths.get("beta") == n_items and all(
        hierarchy.get(name) == length or _names_part_of_two_pl(name)
        for name, length in lengths.items()
    )


def _names_part_of_two_pl(name: str) -> bool:
    words = name.split("_")
    subjects = set(words) - _QUALIFIERS
    return words[0] == "theta" or name in _OTHERS or set() < subjects <= _ITEM_PARAMETERS
