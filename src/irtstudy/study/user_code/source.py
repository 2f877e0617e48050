"""What a user's code depends on, so that an edit reruns it and nothing else."""

import ast
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from irtstudy.errors import InputError
from irtstudy.functions import module_file
from irtstudy.study.record import fingerprint
from irtstudy.study.store.layout import StudyFolder

_SCRIPTS = (".R", ".r", ".py", ".jl", ".m", ".sh", ".stan")


def source_of(reference: str, folder: Path, endings: tuple[str, ...] = ("",)) -> str | list[str]:
    """A Stan program, or the statements and local imports that `module:function` reaches.

    With them come the files that they name, if those have one of the `endings`.
    """
    if reference.endswith(".stan"):
        from irtstudy.estimators.bayes.stan_compiler import flattened_source

        return flattened_source(folder / reference)
    path = module_file(reference, folder)
    if path.suffix != ".py":
        return named_files([path.name], path.parent)
    statements = _reached(_parse(path), reference.partition(":")[2])
    return _source(path, statements, folder, {path}, endings)


def code_hash(reference: str, folder: Path) -> str:
    """Of code alone: a method may well write to another file that it names, such as a log."""
    return fingerprint(source_of(reference, folder, _SCRIPTS))


def check_unedited(folder: StudyFolder, *references: str) -> None:
    """A job imports the code as it is now, and stores results under the code that was planned."""
    planned = folder.study.provenance.get("code", {})
    for reference in filter(planned.__contains__, references):
        with suppress(InputError, OSError, SyntaxError):
            if code_hash(reference, folder.code_folder) == planned[reference]:
                continue
        raise InputError(
            f"{reference} was edited during the run, so this batch is not stored. "
            "Run the study again."
        )


def named_files(values: Iterable[object], folder: Path) -> list[str]:
    """Hashes of the files in `folder` that any of these values names."""
    paths = (folder / text for text in _texts(values))
    # Unlike Path.is_file, this also answers for text that is too long to be a path.
    files = filter(os.path.isfile, paths)
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]


def _texts(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            yield from _texts(value.values() if isinstance(value, dict) else value)


def _parse(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_bytes()).body


def _reached(statements: list[ast.stmt], name: str) -> list[ast.stmt]:
    """Those that define `name` or what it uses, and those that run only for their effect."""
    wanted = {name}
    while True:
        kept = [s for s in statements if (names := _defines(s)) is None or names & wanted]
        used = {node.id for s in kept for node in ast.walk(s) if isinstance(node, ast.Name)}
        if used <= wanted:
            return kept
        wanted |= used


def _defines(statement: ast.stmt) -> set[str] | None:
    match statement:
        case ast.FunctionDef(decorator_list=[]) | ast.ClassDef(decorator_list=[]):
            return {statement.name}
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
        case ast.Import(names) | ast.ImportFrom(names=names) if names[0].name != "*":
            return {(alias.asname or alias.name).split(".")[0] for alias in names}
        case ast.Expr(ast.Constant()):
            return set()
    return None


def _source(
    path: Path, statements: list[ast.stmt], folder: Path, seen: set[Path], endings: tuple[str, ...]
) -> list[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    texts = [text for text in _texts(constants) if text.endswith(endings)]
    parts = [ast.unparse(statement) for statement in statements]
    parts += named_files(texts, path.parent) + named_files(texts, folder)
    for node in nodes:
        for imported in _local_imports(node, path, folder):
            if imported not in seen:
                seen.add(imported)
                parts += _source(imported, _parse(imported), folder, seen, endings)
    return parts


def _local_imports(node: ast.AST, path: Path, folder: Path) -> list[Path]:
    match node:
        case ast.Import(names):
            stems = [folder.joinpath(*alias.name.split(".")) for alias in names]
        case ast.ImportFrom(module, names, level):
            start = path.parents[level - 1] if level else folder
            package = start.joinpath(*(module or "").split("."))
            stems = [package, *(package / alias.name for alias in names)]
        case _:
            return []
    files = (file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py"))
    return [file for file in files if file.is_file()]
