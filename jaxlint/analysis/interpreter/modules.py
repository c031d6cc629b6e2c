"""Names at the top of modules. An imported module runs only the statements that a name needs."""

from __future__ import annotations

import math
import sys

from jaxlint.analysis.index import imports
from jaxlint.analysis.index.imports import ModuleName
from jaxlint.analysis.index.project import SourceFile
from jaxlint.analysis.index.symbols import imported_late, star_sources
from jaxlint.analysis.interpreter.frame import Module, Session
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import UNKNOWN, Deferred, Imported, Scalar, Value, constant
from jaxlint.analysis.syntax.outline import Import
from jaxlint.knowledge import python
from jaxlint.knowledge.aliases import ALIASES
from jaxlint.knowledge.libraries import KNOWN_NAMES, NUMERIC_CONSTANTS

_BUILTINS = {name: Imported(ModuleName(f"builtins.{name}")) for name in python.BUILTINS}
_OFTEN_SHADOWED = frozenset({"all", "any", "max", "min", "round", "sum"})


def load(session: Session, file: SourceFile) -> Module:
    if file.filename not in session.modules:
        scope = Scope(None, Region("module", None))
        is_target = file.filename == session.filename
        scope.variables["__name__"] = constant("__main__" if is_target else file.filename)
        session.modules[file.filename] = Module(file, session.project.syntax(file), scope)
    return session.modules[file.filename]


def scope_of(session: Session, module: Imported) -> Scope | None:
    """None for one that is not the project's."""
    file = imports.find(session.project, module.name)
    return load(session, file).scope if file else None


def bind_import(session: Session, module: Module, scope: Scope, item: Import) -> None:
    if item.member != "*":
        name = imports.module_name(session.project, module.file.filename, item)
        scope.variables[item.name] = Deferred(name, item.member) if item.member else Imported(name)


def resolve(session: Session, deferred: Deferred) -> Value:
    if deferred.value is None:
        # In an import cycle, the name is the submodule or it is nothing that can be known.
        deferred.value = Imported(deferred.module.child(deferred.name))
        deferred.value = imported_member(session, deferred.module, deferred.name)
    return deferred.value


def global_value(session: Session, module: Module, name: str) -> Value:
    value = _visible_in(session, module, name)
    if value is None and name in _OFTEN_SHADOWED:
        sources = star_sources(session.project, module.file.module)
        libraries = (each.dotted for each in sources if isinstance(each, ModuleName))
        if not sys.stdlib_module_names.issuperset(each.partition(".")[0] for each in libraries):
            return UNKNOWN
    return value or _BUILTINS.get(name, UNKNOWN)


def imported_member(session: Session, owner: ModuleName, name: str) -> Value:
    if known := session.members.get((owner, name)):
        return known
    dotted = f"{owner.dotted}.{name}"
    dotted = dotted if owner.roots else ALIASES.get(dotted, dotted)
    if dotted in NUMERIC_CONSTANTS:
        return constant(getattr(math, name))
    if not owner.roots or dotted in KNOWN_NAMES or dotted in session.project.wrappers:
        known = session.members[owner, name] = Imported(ModuleName(dotted))
        return known
    file = imports.find(session.project, owner)
    value = _visible_in(session, load(session, file), name) if file else None
    return value or Imported(owner.child(name, is_missing=file is None))


def _visible_in(session: Session, module: Module, name: str) -> Value | None:
    value = _bound_in(session, module, name)
    if value or name.startswith("_") or "*" not in module.file.outline.imports:
        return value
    for source in star_sources(session.project, module.file.module)[1:]:
        if isinstance(source, ModuleName):
            if source.child(name).dotted in KNOWN_NAMES:
                return Imported(source.child(name))
        elif name in source.body.bindings:
            return _bound_in(session, load(session, session.project.file_of(source)), name)
    return None


def _bound_in(session: Session, module: Module, name: str) -> Value | None:
    filename = module.file.filename
    if session.aliases and (alias := session.aliases.get((filename, name))):
        return Imported(ModuleName(alias))
    if filename != session.filename:
        _run_binders(session, module, name)
    elif name in module.waiting:
        session.semantics.run_section(session, module, module.waiting.pop(name))
    value = module.scope.variables.get(name)
    if isinstance(value, Deferred):
        return resolve(session, value)
    if value and name in module.file.declared_global:
        if library := imported_late(session.project, module.file.module, name):
            return Imported(library)
        if isinstance(value, Scalar):
            return UNKNOWN if value.constant is None else Scalar(value.kind)
    return value


def _run_binders(session: Session, module: Module, name: str) -> None:
    outline = module.file.outline
    for index in [0] if outline.is_one_piece else outline.binders.get(name, ()):
        if index in module.running:
            break
        if index not in module.started:
            session.semantics.run_section(session, module, index)
