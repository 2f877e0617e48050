"""Reading a config as YAML 1.2. Snakemake's own reading is 1.1, where 050 is 40 and 1e3 is text."""

from collections.abc import Iterable
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from irtstudy.errors import InputError
from irtstudy.validation import SWITCHES, Switch, respelled

MAX_VALUES = 200_000
_TEXT, _WHOLE, _REAL = (f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float"))


class _Values(SafeConstructor):
    """Users' functions need not annotate their arguments, and must still get what was meant."""

    def text(self, node: ScalarNode) -> str:
        is_switch = not node.style and node.value.lower() in SWITCHES
        return Switch(node.value) if is_switch else node.value

    def real(self, node: ScalarNode) -> float:
        number = self.construct_yaml_float(node)
        return int(number) if "e" in node.value.lower() and number.is_integer() else number


_Values.add_constructor(_TEXT, _Values.text)
_Values.add_constructor(_REAL, _Values.real)


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = _parse(path.read_text("utf-8"), str(path))
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} holds no settings. `irtstudy init` writes an example.")
    return config


def merged_config(paths: Iterable[Path], settings: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """The files of --configfile, then the pairs of --config, each laid over those before it."""
    config: dict[str, Any] = {}
    for path in paths:
        config = _overlaid(config, read_config(path))
    for key, text in settings:
        value = text if key.lower() == "name" else _parse(text, f"--config {key}")
        config = _overlaid(config, {key: value})
    return config


def _overlaid(below: Any, above: Any) -> Any:
    are_blocks = isinstance(below, list) and below and all(isinstance(x, dict) for x in below)
    if are_blocks and isinstance(above, dict):
        return [_overlaid(block, above) for block in below]
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {k: _overlaid(below.get(k), v) for k, v in respelled(above, below).items()}


def _parse(text: str, place: str) -> Any:
    yaml, stream = YAML(typ="safe", pure=True), StringIO(text)
    yaml.Constructor, stream.name = _Values, place
    try:
        if (root := yaml.compose(stream)) is None:
            return None
        _keep_names_as_typed(root, _nodes(root, place))
        return yaml.constructor.construct_document(root)
    except InputError:
        raise
    except DuplicateKeyError as error:
        line = error.problem_mark.line + 1
        raise InputError(f"{place}, line {line}: {error.problem}. Remove one.") from None
    except RecursionError:
        raise InputError(f"{place} is nested too deeply. Check its brackets.") from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        fix = "\nYAML takes spaces, not tabs." if r"'\t'" in str(error) else ""
        if "\xa0" in text:
            line = text.partition("\xa0")[0].count("\n") + 1
            fix += f"\nLine {line} has a no-break space. Type an ordinary one in its place."
        raise InputError(f"{place} is not valid YAML: {error}{fix}") from None


def _nodes(root: Node, place: str) -> list[Node]:
    """Every node once, provided that writing out the aliases ends, and at a sensible size."""
    sizes: dict[Node, int] = {}

    def size(node: Node) -> int:
        where = f"{place}, line {node.start_mark.line + 1}"
        if node not in sizes:
            sizes[node] = 0
            parts = [] if isinstance(node, ScalarNode) else node.value
            if isinstance(node, MappingNode):
                parts = [part for pair in parts for part in pair]
            sizes[node] = 1 + sum(map(size, parts))
        if not sizes[node]:
            raise InputError(f"{where}: &{node.anchor} contains itself. Remove that alias.")
        if sizes[node] > MAX_VALUES:
            raise InputError(f"{where}: this expands to over {MAX_VALUES:,} values. Use fewer.")
        return sizes[node]

    size(root)
    return list(sizes)


def _keep_names_as_typed(root: Node, nodes: list[Node]) -> None:
    """A label or a study called 007 or 1.10 is no number."""
    for mapping in (node for node in nodes if isinstance(node, MappingNode)):
        for key, value in mapping.value:
            is_name = mapping is root and str(key.value).lower() == "name"
            for node in (key, value) if is_name else (key,):
                if node.tag in (_WHOLE, _REAL):
                    node.tag = _TEXT
