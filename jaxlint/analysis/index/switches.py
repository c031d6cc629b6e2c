"""Modes that a project switches on for all of its code, or for all of its tests."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from jaxlint.analysis.index import contexts, hierarchy, imports, uses
from jaxlint.analysis.index.facts import Attribute, Block, CallSite, Term
from jaxlint.analysis.index.project import Project, remembered
from jaxlint.analysis.index.symbols import Made, calls_any, library_callees, library_names, resolve
from jaxlint.knowledge import contracts, state
from jaxlint.knowledge.classes import REGISTRATIONS
from jaxlint.knowledge.objects import MAKERS, VARIABLE_TYPES
from jaxlint.knowledge.wrappers import JIT_OFF_OPTION, JIT_SWITCHES, WRAPPERS

ANY_CLASS = "<any>"
"""For a loop that registers the classes which it finds at run time."""
_GIVE_REFS = (
    state.EMPTY_REF_MAKER,
    *(name for name, row in MAKERS.items() if row.kind == "ref"),
    *(name for name, row in WRAPPERS.items() if row.passes_refs),
)


@remembered(False)
def is_jit_off(project: Project, module: Block) -> bool:
    """For a file of tests: whether a `conftest.py` switches it off, and nothing on again."""
    set_up = list(_set_up_for(project, module.filename))
    if not any(_switches_off(project, each) for each in set_up):
        return False
    sites = (site for block in (*set_up, *module.inward()) for site in block.body.calls)
    # A test file's `if __name__ == "__main__"` does not run under pytest.
    reached = (s for s in sites if not (s.block is module and s.setting.is_conditional))
    return not any(_may_switch_on(project, site) for site in reached)


def _set_up_for(project: Project, filename: str) -> Iterator[Block]:
    """The code that pytest runs before each test of a file, unasked."""
    root, folder = imports.home(project, filename).areas[0].folder, os.path.dirname(filename)
    while True:
        if file := project.file(os.path.join(folder, contracts.TEST_SET_UP)):
            yield file.module
            yield from filter(_runs_unasked, file.module.body.children)
        if len(folder) <= len(root):
            return
        folder = os.path.dirname(folder)


def _runs_unasked(function: Block) -> bool:
    return function.name in contracts.TEST_HOOKS or any(
        isinstance(each, CallSite) and each.keywords.get("autouse") is True
        for each in function.decorators
    )


def _switches_off(project: Project, block: Block) -> bool:
    """By setting the option, or as a fixture that ends by yielding inside a `with`."""
    for statement in (each for each in block.body.statements if not each.setting.is_conditional):
        if isinstance(site := statement.value, CallSite):
            is_last = block.body.is_generator and statement.extent.end_row == block.extent.end_row
            if site.text == JIT_OFF_OPTION and site.argument(1, "val") is True:
                return True
            if is_last and not site.arguments and _is_a_switch(project, site):
                return True
    return False


def _may_switch_on(project: Project, site: CallSite) -> bool:
    if site.text == JIT_OFF_OPTION:
        return site.argument(1, "val") is not True
    return any(each is not True for each in site.arguments) and _is_a_switch(project, site)


def _is_a_switch(project: Project, site: CallSite) -> bool:
    return calls_any(project, site, JIT_SWITCHES)


@remembered(frozenset())
def flags_for_jit_off(project: Project, filename: str) -> frozenset[frozenset[Term]]:
    """Each set of names, as `DEBUG` or `args.debug`, that switch jit off when they are all set."""
    found, words = set[frozenset[Term]](), (JIT_OFF_OPTION, JIT_OFF_OPTION.removeprefix("jax_"))
    for site in _calls_near(project, words, filename):
        is_an_option = site.text == JIT_OFF_OPTION
        if (is_an_option or _is_a_switch(project, site)) and not contexts.is_in_tests(
            project, site.block
        ):
            found.update(frozenset([a]) for a in site.arguments if isinstance(a, str | Attribute))
        if is_an_option and site.argument(1, "val") is True:
            tested = (each for each in site.setting.flags if each.bars(False))
            names = (Attribute(f.name, f.attribute) if f.attribute else f.name for f in tested)
            found.add(frozenset(names))
    return frozenset(filter(None, found))


@remembered(False)
def is_dispatch_synchronous(project: Project, filename: str) -> bool:
    """Whether the file switches off the CPU's running ahead."""
    file = project.file(filename)
    sites = (site for block in file.module.inward() for site in block.body.calls) if file else ()
    return any(
        s.argument(1, "val") is False and not s.setting.is_conditional
        for s in sites
        if s.text == contracts.RUNS_AHEAD_OPTION
    )


@remembered(False)
def has_variables_in_place(project: Project, filename: str) -> bool:
    """Whether the project of a file makes any NNX Variable that a trace changes in place."""
    setters = (name.rpartition(".")[2] for name in sorted(state.IN_PLACE_SETTERS))
    words = (state.IN_PLACE_OPTIONS[0], state.IN_PLACE_SETTING, *setters)
    return any(_makes_them_so(project, site) for site in _calls_near(project, words, filename))


@remembered(False)
def may_update_in_place(project: Project, filename: str) -> bool:
    """Whether a file may get anything whose `x.at[i].set(v)` changes `x`."""
    file = project.file(filename)
    items = (item for each in file.outline.imports.values() for item in each) if file else ()
    paths = (f"{each.loads or each.module}.{each.member}" for each in items)
    return (
        any(path.startswith(state.IN_PLACE_PACKAGES) for path in paths)
        or any(uses.is_library_used(project, name, filename) for name in _GIVE_REFS)
        or any(hierarchy.with_member(project, "at", filename))
        or has_variables_in_place(project, filename)
    )


def _calls_near(project: Project, words: Iterable[str], filename: str) -> Iterator[CallSite]:
    """All those in the project's files that hold one of the words."""
    modules = (
        file.module for word in words for file in imports.files_with(project, word, filename)
    )
    blocks = (block for module in dict.fromkeys(modules) for block in module.inward())
    return (site for block in blocks for site in block.body.calls)


def _makes_them_so(project: Project, site: CallSite) -> bool:
    if site.text == state.IN_PLACE_SETTING:
        return site.argument(1, "value") is not False
    if all(site.keywords.get(option, False) is False for option in state.IN_PLACE_OPTIONS):
        return False
    called = resolve(project, site.callee, site.block)
    classes = (each for each in called if isinstance(each, Block) and each.kind == "class")
    inherited = (name for each in classes for name in hierarchy.library_ancestors(project, each))
    names = (*library_names(called), *inherited)
    return not (state.IN_PLACE_SETTERS | VARIABLE_TYPES).isdisjoint(names)


@remembered(frozenset())
def registered_types(project: Project, filename: str) -> frozenset[str]:
    """The libraries' types that the project of a file makes pytrees of, and maybe `ANY_CLASS`."""
    found, words = set[str](), (name.rpartition(".")[2] for name in REGISTRATIONS)
    for site in _calls_near(project, words, filename):
        is_apart = site.block.filename != filename and contexts.is_in_tests(project, site.block)
        called = library_callees(project, site)
        if REGISTRATIONS.keys() & called and not is_apart:
            subjects = resolve(project, site.argument(0, "nodetype"), site.block)
            found.update(library_names(subjects))
            if site.setting.loop and all(isinstance(each, Made) for each in subjects):
                found.add(ANY_CLASS)
    return frozenset(found)
