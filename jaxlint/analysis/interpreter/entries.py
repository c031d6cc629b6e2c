"""Where interpretation starts: the module, then each function and jit with supposed arguments."""

from __future__ import annotations

from jaxlint.analysis.imports import Importer
from jaxlint.analysis.interpreter import instances, modules
from jaxlint.analysis.interpreter.frame import Session
from jaxlint.analysis.interpreter.semantics import SEMANTICS, run_section
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.layouts import function_in, layers, layout_of
from jaxlint.analysis.model.regions import Region, is_in_test
from jaxlint.analysis.model.values import (
    UNKNOWN,
    Class,
    Descriptor,
    Function,
    Instance,
    Value,
    Wrapped,
)
from jaxlint.analysis.syntax.fragments import Definition
from jaxlint.analysis.triage import Triage
from jaxlint.knowledge.wrappers import WRAPPERS


def interpret(importer: Importer, triage: Triage) -> Session:
    outline, configured = importer.target, importer.project.jit_wrappers
    wrappers = WRAPPERS | {name: WRAPPERS[like] for name, like in configured.items()}
    session = Session(SEMANTICS, importer, triage, wrappers, outline.filename)
    session.aliases = modules.find_aliases(importer)
    module = modules.load(session, outline)
    sections, binders, _, _ = outline.contents
    for index, section in enumerate(sections):
        if section.defines and binders[section.defines] == [index] and triage.can_wait(index):
            module.waiting[section.defines] = index
        else:
            run_section(session, module, index)
    _Entries(session).run()
    return session


class _Entries:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.entered: set[Definition] = set()
        self.traced: set[object] = set()

    def run(self) -> None:
        session = self.session
        while session.jits or session.classes or session.functions:
            jits, session.jits = session.jits, []
            classes, session.classes = session.classes, []
            for jitted in jits:
                self._enter_jit(jitted)
            for cls in classes:
                self._enter_class(cls)
            if not session.jits:
                functions, session.functions = session.functions, []
                for function in functions:
                    self._enter_function(function)

    def _enter_jit(self, jitted: Wrapped, cls: Class | None = None) -> None:
        """Trace a jitted function as any caller would: with every parameter that is not static."""
        function, place = function_in(jitted), jitted.place
        if function is None or not (cls or _may_have_other_callers(jitted)):
            return
        key = (place.node, function.definition, cls)
        is_ours = self.session.filename in (place.filename, function.definition.filename)
        signature = layout_of(jitted).signature if is_ours or cls else None
        if key in self.traced or signature is None:
            return
        self.traced.add(key)
        positional = [Argument(UNKNOWN) for _ in signature.positional]
        is_unbound = all(isinstance(layer, Wrapped | Function) for layer in layers(jitted))
        if positional and is_unbound and function.owner:
            positional[0] = Argument(_receiver(function, cls or function.owner) or UNKNOWN)
        keywords = {p.name: Argument(UNKNOWN, keyword=p.name) for p in signature.keyword_only}
        is_open = signature.rest is not None, signature.keywords is not None
        region = Region("entry", None)
        region.function, region.enclosing = function, jitted.born
        call = Call(place, positional, keywords, *is_open, is_supposed=True)
        self.session.frame_at(function.definition.place, region).call(jitted, call)

    def _enter_class(self, cls: Class) -> None:
        """Inherited jitted methods call the hooks that this class overrides."""
        for ancestor in cls.lineage[1:] if cls.methods else ():
            for name, member in ancestor.members.items():
                is_jitted = isinstance(member, Wrapped) and member.wrapper.cache
                if isinstance(member, Wrapped) and is_jitted and traits.member(cls, name) is member:
                    self._enter_jit(member, cls)
        instances.check_round_trip(self.session.frame_at(cls.place), cls)

    def _enter_function(self, function: Function) -> None:
        definition, decorated = function.definition, function.decorated or function
        is_nested = function.born.kind != "module" and definition.hole is None
        if definition in self.entered or (is_nested and definition in self.session.activations):
            return
        if definition.hole and not self.session.triage.is_relevant(definition.hole):
            return
        self.entered.add(definition)
        stack = layers(decorated)
        is_understood = function in stack
        if is_understood and any(isinstance(v, Wrapped) and v.wrapper.cache for v in stack):
            return
        if is_nested and function.is_kept and is_in_test(function.born):
            return  # It may have gone to something like `assertRaises`.
        region = Region("entry", None)
        region.function, region.enclosing = function, function.born
        region.is_masked = not is_understood or (is_nested and function.is_kept)
        required = [p for p in definition.signature.positional if p.default is None]
        arguments = [Argument(UNKNOWN) for _ in required]
        if arguments and function.owner:
            arguments[0] = Argument(_receiver(function, function.owner) or UNKNOWN)
        call = Call(definition.place, arguments, {}, True, True, is_supposed=True)
        self.session.frame_at(function.definition.place, region).call(
            decorated if is_understood else function, call
        )


def _may_have_other_callers(jitted: Wrapped) -> bool:
    if jitted.is_meant_to_fail or is_in_test(jitted.born):
        return False
    return jitted.born.kind == "module" or jitted.is_kept or not jitted.is_fully_called


def _receiver(method: Function, cls: Class) -> Value | None:
    """What a method's first parameter is, when nothing is known of its caller."""
    kinds = {v.kind for v in layers(method.decorated or method) if isinstance(v, Descriptor)}
    name = method.definition.name
    if "classmethod" in kinds:
        return cls
    first = next(iter(method.definition.signature.positional), None)
    if "staticmethod" in kinds or name == "__new__" or first is None or first.name != "self":
        return None
    if name in traits.CONSTRUCTORS:
        return Instance(None, Region("once", None), cls, state="building", is_specimen=True)
    return instances.specimen(cls)
