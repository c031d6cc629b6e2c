"""Imports point one way, and JAX is imported only inside the user's process."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "jaxlint"

# A module may import from its own row's package and from the rows above it.
LAYERS = [
    ["version", "catalog", "claims"],
    ["findings", "explanations", "knowledge"],
    ["source"],
    ["config"],
    ["analysis.syntax"],
    ["analysis.index"],
    ["analysis.model"],
    ["analysis.interpreter"],
    ["analysis.queries"],
    ["analysis.silence"],
    ["analysis"],
    ["rules"],
    ["fixes"],
    ["engine"],
    ["verify"],
    ["report"],
    ["server", "api", "testing", "in_process"],
    ["cli", "flake8_plugin", "pytest_plugin", "ipython"],
    ["__main__", ""],
]
RANKS = {name: rank for rank, row in enumerate(LAYERS) for name in row}


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


MODULES = {module_name(path): path for path in PACKAGE.rglob("*.py")}


def imports_of(node):
    """The modules that it imports, for annotations too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        for alias in node.names:
            submodule = f"{node.module}.{alias.name}"
            yield submodule if submodule in MODULES else node.module
    else:
        for child in ast.iter_child_nodes(node):
            yield from imports_of(child)


IMPORTS = {name: set(imports_of(ast.parse(path.read_text()))) for name, path in MODULES.items()}


def rank(module):
    name = module.removeprefix("jaxlint").removeprefix(".")
    while name not in RANKS:
        name = name.rsplit(".", 1)[0] if "." in name else f"<{name} has no layer>"
        assert not name.startswith("<"), name
    return RANKS[name]


def test_imports_point_one_way():
    upward = [
        (name, target)
        for name, targets in IMPORTS.items()
        for target in targets & MODULES.keys()
        if rank(target) > rank(name)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    """The model is one unit: values, regions and events name each other in their annotations."""

    def unit(name):
        return "model" if name.startswith("jaxlint.analysis.model") else name

    graph = defaultdict(set)
    for name, targets in IMPORTS.items():
        graph[unit(name)] |= set(map(unit, targets & MODULES.keys())) - {unit(name)}
    assert set(TopologicalSorter(graph).static_order()) == set(map(unit, MODULES))


def test_only_the_verifier_imports_jax():
    importers = {
        name for name, targets in IMPORTS.items() if any(t.split(".")[0] == "jax" for t in targets)
    }
    assert all(name.startswith(("jaxlint.verify.", "jaxlint.testing")) for name in importers), (
        importers
    )
