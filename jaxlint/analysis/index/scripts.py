"""Scripts: files whose top level puts the project's parts together, and runs them."""

from __future__ import annotations

import os

from jaxlint.analysis.index import contexts, imports
from jaxlint.analysis.index.callers import callers
from jaxlint.analysis.index.facts import Block, CallSite, Statement, root_name, subterms
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import Project, SourceFile, remembered
from jaxlint.analysis.index.symbols import Made, Symbol, calls_any, resolve
from jaxlint.knowledge.contracts import ENTRY_POINTS, LAUNCHERS
from jaxlint.knowledge.libraries import JAX_LIBRARIES

_MOST_FILES = 40


def is_a_small_program(project: Project, file: SourceFile) -> bool:
    """Whether it is a script over a few files that use JAX, none of which patches another."""
    imported = _imported_by(project, file) if _is_a_script(project, file) else []
    return (
        any(map(_imports_jax, imported))
        and not any(_patches(project, each, file.module) for each in file.module.body.statements)
        and not any(_acts_on_import(project, each.module) for each in imported)
    )


def launched(project: Project, file: SourceFile) -> list[Block]:
    """Its functions that a library starts, as `absl.app.run` and `hydra.main` do."""
    if not any(calls_any(project, s, LAUNCHERS | ENTRY_POINTS) for s in file.module.body.calls):
        return []
    functions = (each for each in file.functions.values() if each.parent is file.module)
    return [f for f in functions if any(each.how == "launched" for each in callers(project, f))]


def _is_a_script(project: Project, file: SourceFile) -> bool:
    body = file.module.body
    if all(site.decorates for site in body.calls):
        return False
    is_run = (
        not imports.home(project, file.filename).package
        or os.path.basename(file.filename) == "__main__.py"
        or any("__name__" in subterms(s.value) for s in body.statements if s.kind == "test")
    )
    return is_run and not contexts.is_in_tests(project, file.module)


def _imported_by(project: Project, script: SourceFile) -> list[SourceFile]:
    """The project's other files that it leads to. Empty if they are too many."""
    found, pending = {script.filename}, [script.filename]
    while pending:
        new = imports.imported_files(project, pending.pop()) - found
        found |= new
        pending += sorted(new)
        if len(found) > _MOST_FILES:
            return []
    return [*filter(None, map(project.file, sorted(found - {script.filename})))]


def _imports_jax(file: SourceFile) -> bool:
    items = (item for each in file.outline.imports.values() for item in each)
    return any(item.module.partition(".")[0] in JAX_LIBRARIES for item in items)


@remembered(False)
def _acts_on_import(project: Project, module: Block) -> bool:
    """The interpreter runs just the statements of an imported file that bind a name."""
    always = [each for each in module.body.statements if not each.setting.is_conditional]
    sites = (s.value for s in always if s.kind == "evaluate" and isinstance(s.value, CallSite))
    callees = (each for site in sites for each in resolve(project, site.callee, module))
    return any(isinstance(each, Block) for each in callees) or any(
        _patches(project, each, module) for each in always
    )


def _patches(project: Project, statement: Statement, module: Block) -> bool:
    """Whether it assigns to a part of something that is imported from the project."""
    name = None if isinstance(statement.target, str) else root_name(statement.target)
    if name is None or name not in project.file_of(module).outline.imports:
        return False
    return not any(_is_a_librarys(project, each) for each in resolve(project, name, module))


def _is_a_librarys(project: Project, symbol: Symbol) -> bool:
    is_elsewhere = isinstance(symbol, ModuleName) and imports.find(project, symbol) is None
    return is_elsewhere or isinstance(symbol, Made)
