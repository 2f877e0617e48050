"""How figures and reports name a study's parameters, cells and MCMC protocol."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from irtstudy.estimators.settings import Mcmc
from irtstudy.study.analysis.measures import find_measure

_FACTORS = {"n_persons": ("Sample size", "N"), "n_items": ("Test length", "k")}
# Each as plain text, and as a figure sets it.
_PARAMETERS = {
    "alpha": ("α", r"$\alpha$"),
    "beta": ("β", r"$\beta$"),
    **{f"beta_{n}": (f"β{n}", rf"$\beta_{{{n}}}$") for n in range(1, 31)},
    "theta": ("θ", r"$\theta$"),
    "theta_joint": ("θ (single-stage)", r"$\theta$ (single-stage)"),
    "theta_imputed": ("θ (imputed)", r"$\theta$ (imputed)"),
    "tau_alpha": ("τα", r"$\tau_\alpha$"),
    "tau_beta": ("τβ", r"$\tau_\beta$"),
}
_LONGEST_NAME = 44


class Typeset(str):
    """A label of our own that holds mathtext. Any other string is drawn as it is."""


def shorten(text: str) -> str:
    """Cut the middle out of a name too long for a figure: its ends are what tell names apart."""
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def symbol(parameter: str) -> str:
    return _PARAMETERS.get(parameter, [parameter])[0]


def quantity_name(measure: str, parameter: str) -> str:
    """As in running text: "RMSE of α"."""
    name = find_measure(measure).words
    return name if parameter == "fit" else f"{name} of {symbol(parameter)}"


def axis_label(words: str, parameter: str) -> str:
    """Our own `words`, then the parameter, as its symbol if it has one."""
    if parameter in _PARAMETERS:
        return Typeset(f"{words} {_PARAMETERS[parameter][1]}")
    return textwrap.fill(f"{words} {shorten(parameter)}", 26)


def factor_label(factor: str) -> str:
    if factor in _FACTORS:
        return " ".join(_FACTORS[factor])
    return axis_label("True", factor) if factor in _PARAMETERS else shorten(factor)


def level_name(value: Any) -> str:
    return f"{value:,.10g}" if type(value) in (int, float) else shorten(str(value))


def cell_name(values: Mapping[Any, Any]) -> str:
    """As in "N = 100, k = 25". Beside others, a factor that the cell's block lacks is left out."""
    values = {key: value for key, value in values.items() if value != "None"} or values
    symbols = {key: letter for key, (_, letter) in _FACTORS.items()}
    return ", ".join(f"{symbols.get(k, k)} = {level_name(v)}" for k, v in values.items())


def protocol(config: Mapping[str, Any]) -> str:
    """Sentences on how the study's MCMC methods sampled; empty if it has none."""
    groups = defaultdict(list)
    for label, settings in config["methods"].items():
        if Mcmc.model_fields.keys() <= settings.keys():
            groups[_chains(settings)].append(label)
    if not groups:
        return ""
    usual, *others = sorted(groups, key=lambda text: -len(groups[text]))
    exceptions = (f" For {', '.join(groups[text])}: {text}." for text in others)
    return f"MCMC: {usual}.{''.join(exceptions)}"


def _chains(settings: Mapping[str, Any]) -> str:
    paper = Mcmc().model_dump()
    chains = "1 chain" if settings["chains"] == 1 else f"{settings['chains']} chains"
    parts = ["{} of {warmup:,} warm-up + {iterations:,} iterations".format(chains, **settings)]
    parts.append(f"thin {settings['thin']}")
    if settings["adapt_delta"] != paper["adapt_delta"]:
        parts.append(f"adapt_delta {settings['adapt_delta']}")
    whose = "the" if paper.items() <= settings.items() else "not the"
    return f"{', '.join(parts)} ({whose} paper's protocol), {settings.get('engine', 'stan')} engine"
