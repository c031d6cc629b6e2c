"""Findings follow from what a program does, whatever it is called and wherever its parts lie."""

import ast
import random
from pathlib import PurePosixPath

import pytest

from tests.analysis.linting import case_files, findings_in, project_of

# These stand alone, so each can be rewritten as a project of its own.
PROGRAMS = {
    name: text
    for name, text in case_files().items()
    if len(PurePosixPath(name).parts) == 4 and "\ndef main(" in text
}
WORDS = ["load", "make", "create", "init", "run", "train", "eval", "test", "disable", "cached"]
FILES = ["latest.py", "contest.py", "setup_model.py", "benchmark.py", "debugging.py"]
COMMENTS = ["tracer", "not under jit", "cached", "only once", "disable_jit", "pytest", "static"]


def codes_of(files):
    files = {f"/project/{name}": text for name, text in files.items()}
    project = project_of(files)
    found = (each.code for name in files for each in findings_in(files, name, project))
    # Which of the two it is says only whose file holds the function that is to blame.
    return sorted(code.replace("JIT301", "JIT302") for code in found)


EXPECTED = {name: codes_of({"program.py": text}) for name, text in PROGRAMS.items()}


def functions_in(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def renamed(tree, rng):
    """Give ordinary words to variables, classes and every function that has a caller."""
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
    defined = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    defined |= {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)} & read
    fixed = {"main"} | {n.arg for n in nodes if isinstance(n, ast.arg | ast.keyword)}
    fixed |= {n.attr for n in nodes if isinstance(n, ast.Attribute)}
    fixed |= {n.value for n in nodes if isinstance(n, ast.Constant)}
    olds = sorted(name for name in defined - fixed if not name.startswith("_"))
    new = {old: f"{rng.choice(WORDS)}_x{number}" for number, old in enumerate(olds)}
    for node in nodes:
        field = "id" if isinstance(node, ast.Name) else "name"
        if isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [new.get(name, name) for name in node.names]
        elif getattr(node, field, None) in new and not isinstance(node, ast.alias):
            setattr(node, field, new[getattr(node, field)])
    return {rng.choice(FILES): ast.unparse(tree)}


def commented(tree, rng):
    lines = ast.unparse(tree).split("\n")
    return {"program.py": "\n".join(f"{line}  # {rng.choice(COMMENTS)}" for line in lines)}


def padded(tree, rng):
    for function in functions_in(tree):
        lines = (f"unused_{n} = 'jit'" for n in range(rng.choice([1, 2, 3, 4, 50])))
        function.body[:0] = ast.parse("\n".join(lines)).body
    return {"program.py": ast.unparse(tree)}


def moved(tree, rng):
    """Leave only `main` behind. The rest goes to a module that it imports."""
    main = next(node for node in tree.body if getattr(node, "name", None) == "main")
    rebinds = any(isinstance(node, ast.Global) for node in ast.walk(tree))
    if rebinds or main is not tree.body[-1]:
        return {"program.py": ast.unparse(tree)}
    tree.body.pop()
    library = rng.choice(FILES)
    caller = f"from {library.removesuffix('.py')} import *\n{ast.unparse(main)}"
    return {library: ast.unparse(tree), "program.py": caller}


@pytest.mark.parametrize("disguise", [renamed, commented, padded, moved])
def test_a_disguise_never_changes_the_findings(disguise):
    rng = random.Random(disguise.__name__)
    projects = {name: disguise(ast.parse(text), rng) for name, text in PROGRAMS.items()}
    plain = {name: {"program.py": ast.unparse(ast.parse(text))} for name, text in PROGRAMS.items()}
    assert sum(projects[name] != plain[name] and bool(EXPECTED[name]) for name in PROGRAMS) > 100
    found = {name: codes_of(files) for name, files in projects.items()}
    assert {n: (EXPECTED[n], codes) for n, codes in found.items() if codes != EXPECTED[n]} == {}
