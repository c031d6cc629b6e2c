"""Imports point one way, and JAX is imported only inside the user's process."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "jaxlint"

# A module may import from its own row's package and from the rows above it.
LAYERS = [
    ["version", "catalog", "claims"],
    ["findings", "knowledge"],
    ["source"],
    ["config"],
    ["analysis.syntax.outline", "analysis.syntax.words"],
    ["analysis.syntax.trees", "analysis.syntax.names"],
    ["analysis.syntax.fragments"],
    ["analysis.project"],
    ["analysis.imports", "analysis.syntax"],
    ["analysis.triage", "analysis.model"],
    ["analysis.interpreter"],
    ["analysis.queries"],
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
    """The modules that are imported when the code runs, and so not for annotations alone."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        for alias in node.names:
            submodule = f"{node.module}.{alias.name}"
            yield submodule if submodule in MODULES else node.module
    elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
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
    graph = {name: targets & MODULES.keys() - {name} for name, targets in IMPORTS.items()}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()


def test_only_the_verifier_imports_jax():
    importers = {
        name for name, targets in IMPORTS.items() if any(t.split(".")[0] == "jax" for t in targets)
    }
    assert all(name.startswith(("jaxlint.verify.", "jaxlint.testing")) for name in importers), (
        importers
    )
