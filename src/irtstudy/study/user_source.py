"""What a user's function depends on, so that an edit reruns it and nothing else."""

import ast
import hashlib
import inspect
import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from irtstudy.study.functions import load_function


def source_of(reference: str, folder: Path) -> list[str]:
    """The statements that `module:function` reaches, the files they name, and local imports."""
    load_function(reference, folder)
    module, _, name = reference.partition(":")
    path = Path(inspect.getfile(import_module(module.removesuffix(".py"))))
    if path.suffix != ".py":
        return named_files([path.name], path.parent)
    return _source(path, _reached(_parse(path), name), folder, {path})


def named_files(values: Iterable[object], folder: Path) -> list[str]:
    """Hashes of the files in `folder` that any of these values names."""
    paths = (folder / value for value in values if isinstance(value, str))
    # Unlike Path.is_file, this also answers for text that is too long to be a path.
    files = filter(os.path.isfile, paths)
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]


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


def _source(path: Path, statements: list[ast.stmt], folder: Path, seen: set[Path]) -> list[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant)]
    parts = [ast.unparse(statement) for statement in statements]
    parts += named_files(texts, path.parent) + named_files(texts, folder)
    for node in nodes:
        for imported in _local_imports(node, path, folder):
            if imported not in seen:
                seen.add(imported)
                parts += _source(imported, _parse(imported), folder, seen)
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
