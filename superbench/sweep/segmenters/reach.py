"""A digest of the source that one name in a module can reach, and of nothing else.

It follows names within a file, and imports into the user's other files. A library counts by its version.
Comments and layout do not count.
"""

import ast
import site
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from superbench.edges import DETECTORS, detector_module
from superbench.methods import METHODS, method_module
from superbench.sweep.digests import code_digest, content_digest, short_digest

_EVERYTHING = "*"
_ON_IMPORT = ""
_LOOK_UP_ANY_NAME = {"globals", "vars", "eval", "exec"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

_Reference = tuple[str, str]  # A module, and a name in it.


def reach_digest(module: str, name: str) -> str:
    """The digest for `name` in an imported module."""
    parts: dict[tuple[str, int], str] = {}
    seen: set[_Reference] = set()
    waiting = {(module, name)}
    while waiting:
        seen.add(reference := waiting.pop())
        current, wanted = reference
        if not (spec := _find(current)):
            continue
        package = current.partition(".")[0]
        if package != module.partition(".")[0] and _is_library(package):
            parts[package, 0] = _library_version(package)
        elif not str(spec.origin).lower().endswith(".py"):
            parts[current, 0] = content_digest(Path(str(spec.origin))) if spec.has_location else ""
        else:
            for position, statement in _statements(current)[wanted] + _statements(current)[_ON_IMPORT]:
                parts[current, position] = ast.unparse(statement)
                waiting |= set(_references(statement, spec)) - seen
    return short_digest(name, *(parts[place] for place in sorted(parts)))


@cache
def _find(module: str) -> ModuleSpec | None:
    """Where a module is, without importing its parents."""
    parent, _, child = module.rpartition(".")
    if not parent:
        return None if module in ("", "__main__") else find_spec(module)
    folders = getattr(_find(parent), "submodule_search_locations", None)
    if not folders or not (found := PathFinder.find_spec(child, list(folders))):
        return None
    found.name = module
    return found


@cache
def _is_library(package: str) -> bool:
    spec = _find(package)
    assert spec
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or [""])))
    roots = [str(Path(site.__file__).parent), *site.getsitepackages(), site.getusersitepackages()]
    return package == "superbench" or not place.is_absolute() or any(map(place.is_relative_to, roots))


@cache
def _library_version(package: str) -> str:
    if package == "superbench":
        return code_digest(
            "superbench.api.segmenting", *map(method_module, METHODS), *map(detector_module, DETECTORS)
        )
    if package not in sys.stdlib_module_names:
        with suppress(ImportError):
            library = import_module(package)
            file = getattr(library, "__file__", None)
            return str(getattr(library, "__version__", None) or (file and content_digest(Path(file))))
    return ""


@cache
def _statements(module: str) -> dict[str, list[tuple[int, ast.stmt]]]:
    """The numbered top-level statements that give each name its value."""
    spec = _find(module)
    assert spec and spec.origin
    body = [part for whole in ast.parse(Path(spec.origin).read_bytes()).body for part in _split(whole)]
    owners: dict[str, list[tuple[int, ast.stmt]]] = defaultdict(list)
    for position, statement in enumerate(body):
        for name in (_EVERYTHING, *_bound_names(statement), *_registries(statement, body)):
            owners[name].append((position, statement))
    return owners


def _split(statement: ast.stmt) -> list[ast.stmt]:
    """One import per name, and nothing for what an import does not run."""
    match statement:
        case ast.Import(names):
            return [ast.Import([alias]) for alias in names]
        case ast.ImportFrom(module, names, level):
            return [ast.ImportFrom(module, [alias], level) for alias in names]
        case ast.If(test) if ast.unparse(test) == "__name__ == '__main__'":
            return statement.orelse
        case ast.Expr(ast.Constant()):
            return []
    return [statement]


def _bound_names(statement: ast.stmt) -> list[str]:
    """Any statement but a plain definition may change anything, so it counts for every name."""
    match statement:
        case ast.Import([alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return [alias.asname or alias.name.partition(".")[0]]
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
    return [statement.name if isinstance(statement, _DEFINITIONS) else _ON_IMPORT]


def _registries(statement: ast.stmt, body: list[ast.stmt]) -> set[str]:
    """The module's variables into which a definition's decorators may put it."""
    if not isinstance(statement, _DEFINITIONS) or not statement.decorator_list:
        return set()
    decorators = _names(*statement.decorator_list)
    touched = _names(*(other for other in body if decorators.intersection(_bound_names(other))))
    variables = [other for other in body if isinstance(other, ast.Assign | ast.AnnAssign)]
    return touched.intersection(name for variable in variables for name in _bound_names(variable))


def _names(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _references(statement: ast.stmt, spec: ModuleSpec) -> Iterator[_Reference]:
    for name in _names(statement):
        yield spec.name, _EVERYTHING if name in _LOOK_UP_ANY_NAME else name
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name, _EVERYTHING
                yield alias.name.partition(".")[0], _EVERYTHING
        elif isinstance(node, ast.ImportFrom) and (spec.parent or not node.level):
            source = resolve_name("." * node.level + (node.module or ""), spec.parent)
            for alias in node.names:
                yield source, alias.name
                yield f"{source}.{alias.name}", _EVERYTHING
