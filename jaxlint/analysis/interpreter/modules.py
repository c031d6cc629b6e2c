"""Names at the top of modules. An imported module runs only the statements that a name needs."""

from __future__ import annotations

import builtins

from jaxlint.analysis.imports import MAX_REEXPORTS, Importer, ModuleName
from jaxlint.analysis.interpreter.frame import Module, Session
from jaxlint.analysis.model.regions import Region
from jaxlint.analysis.model.scopes import Scope
from jaxlint.analysis.model.values import UNKNOWN, Deferred, Imported, Scalar, Value, constant
from jaxlint.analysis.syntax.outline import Import, Outline
from jaxlint.knowledge.libraries import KNOWN_NAMES, LIBRARIES, NUMERIC_CONSTANTS, STRUCTURAL_NAMES

_BUILTINS = {name: Imported(ModuleName(f"builtins.{name}")) for name in dir(builtins)}


def find_aliases(importer: Importer) -> dict[tuple[str, str], str]:
    """Find the definitions of known names whose source is part of the project."""
    package, roots = importer.home(importer.target.filename)
    names = list(importer.project.jit_wrappers)
    if package and package[0] in LIBRARIES:
        names += sorted(name for name in STRUCTURAL_NAMES if name.startswith(f"{package[0]}."))
    aliases = {}
    for name in names:
        owner, _, member = name.rpartition(".")
        module = ModuleName(owner, roots)
        for _ in range(MAX_REEXPORTS):
            if (outline := importer.find(module)) is None:
                break
            item = next(iter(outline.contents.imports.get(member, ())), None)
            if item is None or item.member is None:
                aliases[outline.filename, member] = name
                break
            module, member = importer.module_name(outline.filename, item), item.member
    return aliases


def load(session: Session, outline: Outline) -> Module:
    if outline.filename not in session.modules:
        scope = Scope(None, Region("module", None))
        is_target = outline.filename == session.filename
        scope.variables["__name__"] = constant("__main__" if is_target else outline.filename)
        session.modules[outline.filename] = Module(session.importer.project.syntax(outline), scope)
    return session.modules[outline.filename]


def bind_import(session: Session, module: Module, scope: Scope, item: Import) -> None:
    name = session.importer.module_name(module.syntax.outline.filename, item)
    if item.member == "*":
        module.stars.append(name)
    else:
        scope.variables[item.name] = Deferred(name, item.member) if item.member else Imported(name)


def resolve(session: Session, scope: Scope, name: str, deferred: Deferred) -> Value:
    # In an import cycle, the name is the submodule or it is nothing that can be known.
    scope.variables[name] = Imported(deferred.module.child(deferred.name))
    value = scope.variables[name] = imported_member(session, deferred.module, deferred.name)
    return value


def global_value(session: Session, module: Module, name: str) -> Value:
    value = _bound_in(session, module, name)
    if value is None:
        has_unread_star = any(session.importer.find(star) is None for star in module.stars)
        is_shadowed = has_unread_star and name in ("all", "any", "max", "min", "round", "sum")
        return UNKNOWN if is_shadowed else _BUILTINS.get(name, UNKNOWN)
    return value


def imported_member(session: Session, owner: ModuleName, name: str) -> Value:
    dotted = f"{owner.dotted}.{name}"
    if dotted in NUMERIC_CONSTANTS:
        return Scalar(float)
    if not owner.roots or dotted in KNOWN_NAMES or dotted in session.wrappers:
        return Imported(ModuleName(dotted))
    outline = session.importer.find(owner)
    value = _bound_in(session, load(session, outline), name) if outline else None
    return value or Imported(owner.child(name, is_missing=outline is None))


def _bound_in(session: Session, module: Module, name: str) -> Value | None:
    outline = module.syntax.outline
    if session.aliases and (alias := session.aliases.get((outline.filename, name))):
        return Imported(ModuleName(alias))
    if outline.filename != session.filename:
        _run_binders(session, module, name)
    elif name in module.waiting:
        session.semantics.run_section(session, module, module.waiting.pop(name))
    value = module.scope.variables.get(name)
    if value is None:
        return _from_stars(session, module, name)
    if isinstance(value, Deferred):
        return resolve(session, module.scope, name, value)
    if isinstance(value, Scalar) and name in outline.declared_global:
        return UNKNOWN if value.constant is None else Scalar(value.kind)
    return value


def _run_binders(session: Session, module: Module, name: str) -> None:
    outline = module.syntax.outline
    for index in [0] if outline.contents.refusal else outline.contents.binders.get(name, ()):
        if index in module.running:
            break
        if index not in module.started:
            session.semantics.run_section(session, module, index)


def _from_stars(session: Session, module: Module, name: str) -> Value | None:
    if name.startswith("_") or name in module.searching:
        return None
    if module.syntax.outline.filename != session.filename:
        _run_binders(session, module, "*")
    module.searching.add(name)
    value: Value | None = None
    for star in reversed(module.stars):
        if star.child(name).dotted in KNOWN_NAMES:
            value = Imported(star.child(name))
        elif outline := session.importer.find(star):
            value = _bound_in(session, load(session, outline), name)
        if value:
            break
    module.searching.remove(name)
    return value
