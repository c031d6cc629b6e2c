"""Scripts: files whose top level puts the project's parts together, and runs them."""

from __future__ import annotations

from jaxlint.analysis.index import contexts, imports
from jaxlint.analysis.index.callers import callers
from jaxlint.analysis.index.facts import Block, subterms
from jaxlint.analysis.index.project import Project, SourceFile
from jaxlint.analysis.index.symbols import library_names, resolve
from jaxlint.knowledge.contracts import ENTRY_POINTS, LAUNCHERS
from jaxlint.knowledge.libraries import JAX_LIBRARIES

_MOST_FILES = 20


def drives_jax_elsewhere(project: Project, file: SourceFile) -> bool:
    """Whether it is a script, and a file of the project that it leads to imports JAX."""
    if not _is_a_script(project, file):
        return False
    found = [file.filename]
    for filename in found:  # It grows as it is read, nearest first.
        if filename != file.filename and _imports_jax(project, filename):
            return True
        found += sorted(imports.imported_files(project, filename).difference(found))
        del found[_MOST_FILES:]
    return False


def launched(project: Project, file: SourceFile) -> list[Block]:
    """Its functions that a library starts, as `absl.app.run` and `hydra.main` do."""
    called = (resolve(project, site.callee, file.module) for site in file.module.body.calls)
    if (LAUNCHERS | ENTRY_POINTS).isdisjoint(n for each in called for n in library_names(each)):
        return []
    functions = (each for each in file.functions.values() if each.parent is file.module)
    return [f for f in functions if any(each.how == "launched" for each in callers(project, f))]


def _is_a_script(project: Project, file: SourceFile) -> bool:
    """It calls something, and lies outside any package or tests `__name__`."""
    body = file.module.body
    if all(site.decorates for site in body.calls):
        return False
    tests = (each.value for each in body.statements if each.kind == "test")
    is_run = not imports.home(project, file.filename).package or any(
        "__name__" in subterms(each) for each in tests
    )
    return is_run and not contexts.is_in_tests(project, file.module)


def _imports_jax(project: Project, filename: str) -> bool:
    file = project.file(filename)
    items = (item for each in file.outline.imports.values() for item in each) if file else ()
    return any(item.module.partition(".")[0] in JAX_LIBRARIES for item in items)
