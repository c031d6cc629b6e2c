"""Where interpretation starts: the module, then each function and jit with supposed arguments."""

from __future__ import annotations

from collections.abc import Iterator

from jaxlint.analysis.index import (
    clients,
    contexts,
    hierarchy,
    imports,
    relevance,
    scripts,
    switches,
)
from jaxlint.analysis.index.project import Project, SourceFile
from jaxlint.analysis.interpreter import declared, instances, modules, tracers
from jaxlint.analysis.interpreter.frame import Frame, Module, Semantics, Session
from jaxlint.analysis.interpreter.functions import STEPS_FOR_A_FILE
from jaxlint.analysis.interpreter.semantics import SEMANTICS, run_section
from jaxlint.analysis.model import traits
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Class, Instance
from jaxlint.analysis.model.events import WrapperCalled, WrapperMade
from jaxlint.analysis.model.lattice import leaves
from jaxlint.analysis.model.layouts import function_in, layers, layout_of
from jaxlint.analysis.model.regions import Region, Trace
from jaxlint.analysis.model.values import (
    NONE,
    UNKNOWN,
    Descriptor,
    Dict,
    Function,
    LibraryObject,
    Scalar,
    Sequence,
    Step,
    Unknown,
    Value,
    Wrapped,
)
from jaxlint.analysis.syntax.fragments import Definition, Parameter, Place
from jaxlint.analysis.syntax.names import has_attributes_read, is_only_tested, is_used_as_a_number
from jaxlint.knowledge.python import CONSTRUCTORS

_MOST_ANCESTORS = 8
_MOST_CALLS = 20


def interpret(
    project: Project, file: SourceFile, chosen: relevance.Chosen, semantics: Semantics = SEMANTICS
) -> Session:
    session = _begin(project, file, semantics)
    module = _run_module(session, file, chosen)
    entries = _Entries(session, chosen)
    entries.run()
    if project.is_thorough:  # Last, so that what these do to the module's state hides nothing.
        while module.waiting:
            run_section(session, module, module.waiting.pop(next(iter(module.waiting))))
        entries.chosen = relevance.Chosen(None)
        session.functions += entries.passed_over
        entries.run()
    return session


def interpret_program(project: Project, file: SourceFile) -> Session:
    """Run the top level of a script, and follow its calls into any file."""
    session = _begin(project, file, SEMANTICS)
    session.is_whole_program = True
    module = _run_module(session, file, relevance.Chosen([]))  # Each `def` waits until it is used.
    for block in scripts.launched(project, file):
        modules.global_value(session, module, block.name)  # That runs its `def`.
        for function in [f for f in session.functions if session.block_of(f.definition) is block]:
            _call(session, function)
    return session


def _begin(project: Project, file: SourceFile, semantics: Semantics) -> Session:
    aliases = imports.aliases(project, file.filename)
    is_in_tests = contexts.is_in_tests(project, file.module)
    session = Session(semantics, project, file.filename, aliases, is_in_tests)
    session.is_jit_off = is_in_tests and switches.is_jit_off(project, file.module)
    return session


def _run_module(session: Session, file: SourceFile, chosen: relevance.Chosen) -> Module:
    module, outline = modules.load(session, file), file.outline
    for index, section in enumerate(outline.sections):
        is_alone = section.defines and outline.binders[section.defines] == [index]
        if section.defines and is_alone and not chosen.covers(section.first, section.last):
            module.waiting[section.defines] = index
        else:
            run_section(session, module, index)
    return module


class _Entries:
    def __init__(self, session: Session, chosen: relevance.Chosen) -> None:
        self.session, self.chosen = session, chosen
        self.entered: set[Definition] = set()
        self.traced: set[object] = set()
        self.plain: list[Function] = []
        self.passed_over: list[Function] = []
        self.has_run_clients = session.is_in_tests

    def run(self) -> None:
        """Jits come after functions, so that the real calls of them have been seen."""
        session = self.session
        while session.tally.steps < 2 * STEPS_FOR_A_FILE:
            if session.functions:
                functions, session.functions = session.functions, []
                for function in sorted(functions, key=lambda each: each.definition.rows is None):
                    self._enter_function(function)
            elif not self.has_run_clients:
                self.has_run_clients = True
                self._enter_clients()
            elif session.jits:
                jits, session.jits = session.jits, []
                for jitted in jits:
                    self._enter_jit(jitted)
            elif session.classes:
                self._enter_class(session.classes.pop())
            elif self.plain:
                self._enter_under_trace(self.plain.pop())
            else:
                break

    def _enter_clients(self) -> None:
        """Run some callers from other files, if this one has made a trace for them to enter."""
        session = self.session
        file = session.modules[session.filename].file
        rows = sorted({*_rows_that_trace(session)})
        for block in clients.clients(session.project, file, rows):
            owner = declared.named(session, block.owner) if block.owner else None
            value = owner.members.get(block.name) if isinstance(owner, Class) else None
            if function := function_in(value or declared.named(session, block)):
                session.clients.add(_call(session, function))

    def _enter_jit(self, jitted: Wrapped, cls: Class | None = None) -> None:
        """Trace a jitted function as any caller would: with every parameter that is not static."""
        function, place = function_in(jitted), jitted.place
        if function is None or not (cls or may_have_other_callers(self.session, jitted)):
            return
        key = _key(jitted, cls)
        is_ours = self.session.filename in (place.filename, function.definition.filename)
        signature = layout_of(jitted).signature if is_ours or cls else None
        if key in self.traced or signature is None:
            return
        self.traced.add(key)
        positional = [Argument(self._like_real_calls(jitted, p)) for p in signature.positional]
        is_unbound = all(isinstance(layer, Wrapped | Function) for layer in layers(jitted))
        if positional and is_unbound and function.owner:
            positional[0] = Argument(_receiver(function, cls or function.owner) or UNKNOWN)
        keywords = {
            p.name: Argument(self._like_real_calls(jitted, p), keyword=p.name)
            for p in signature.keyword_only
        }
        is_open = signature.rest is not None, signature.keywords is not None
        region = Region("entry", None)
        region.function, region.enclosing = function, jitted.born
        call = Call(place, positional, keywords, *is_open, is_supposed=True)
        self.session.frame_at(function.definition.place, region).call(jitted, call)

    def _like_real_calls(self, jitted: Wrapped, parameter: Parameter) -> Value:
        """A parameter that is seen to get an object, or a container, gets no plain array."""
        function = function_in(jitted)
        node = function.definition.node if function else None
        calls = self.session.calls.get(jitted, [])[:_MOST_CALLS]
        passed = (each for call in calls for each in call.passed)
        for value in (each.argument.value for each in passed if each.parameter == parameter):
            held = (each.kind for each in leaves(value) if isinstance(each, LibraryObject))
            is_mutable = any(kind in ("ref", "variable") for kind in held)
            is_object = isinstance(value, Instance) and parameter.annotation is None
            is_a_container = isinstance(value, Sequence | Dict)
            is_off = value is NONE and not parameter.default
            if is_mutable or is_object:
                return value
            if node and is_a_container and is_only_tested(node, parameter.name):
                return value
            if node and (is_off or is_a_container) and is_used_as_a_number(node, parameter.name):
                return value
        return Unknown()

    def _enter_class(self, cls: Class) -> None:
        """Inherited jitted methods call the hooks that this class overrides."""
        for ancestor in cls.lineage[1 : 1 + _MOST_ANCESTORS] if cls.methods else ():
            may_differ = self.session.project.is_thorough or traits.overrides_a_hook(cls, ancestor)
            for name, member in ancestor.members.items():
                if not (isinstance(member, Wrapped) and member.wrapper.cache):
                    continue
                is_new = may_differ or _key(member, None) not in self.traced
                if is_new and traits.member(cls, name) is member:
                    self._enter_jit(member, cls)
        inherited = {name for each in cls.lineage[1:] for name in each.members} - CONSTRUCTORS
        overriding = [member for name, member in cls.members.items() if name in inherited]
        # A setting of its own may turn the jit off.
        if overriding and not any(isinstance(each, Scalar) for each in overriding):
            self._enter_stored_jits(cls)
        instances.check_round_trip(self.session.frame_at(cls.place), cls)

    def _enter_stored_jits(self, cls: Class) -> None:
        """So do those that an inherited constructor stores."""
        session = self.session
        block = session.block_of_class(cls)
        if relevance.inherits_a_jit(session.project, block):
            instances.build(session.frame_at(cls.place), instance := instances.stand_in(cls))
            for held in list(instance.attributes.values()):
                if isinstance(held, Wrapped) and held.wrapper.cache:
                    self._enter_jit(held, cls)

    def _enter_function(self, function: Function) -> None:
        definition, decorated = function.definition, function.decorated or function
        rows = definition.rows
        is_nested = function.born.kind != "module" and rows is None
        if definition in self.entered or (is_nested and definition in self.session.called):
            return
        if rows and not self.chosen.covers(rows.first, rows.last):
            self.passed_over.append(function)
            return
        self.entered.add(definition)
        stack = layers(decorated)
        if function in stack and any(isinstance(v, Wrapped) and v.wrapper.cache for v in stack):
            return
        if rows:
            self.plain.append(function)
        _call(self.session, function)

    def _enter_under_trace(self, function: Function) -> None:
        """For a function that is traced by a way that only the index, or a contract, shows."""
        session, definition = self.session, function.definition
        block = session.block_of(definition)
        if block is None or definition in session.traced:
            return
        if relevance.may_fail_under_a_trace(session.project, block):
            # Running it costs a tenth of the search for its callers, and mostly shows no fault.
            tally = session.tally
            before = tally.tracers_needed, tally.tracers_cached
            self._trace(function, None)
            if (tally.tracers_needed, tally.tracers_cached) != before and (
                path := contexts.unseen_trace(session.project, block)
            ):
                self._trace(function, path)

    def _trace(self, function: Function, path: contexts.Path | None) -> None:
        """With no `path` to a trace, this is only a trial, and records nothing."""
        session, definition = self.session, function.definition
        call = Call(definition.place, [], {}, is_supposed=True)
        trace = Trace("", definition.place, function, call, stages=True, is_supposed=True)
        frame = session.frame_at(definition.place, _entry(function).begin(trace))
        frame.is_muted = path is None
        frame.region.is_speculative = path is not None and not path.is_sure
        required = [p for p in definition.signature.positional if p.default is None]
        call.positional += [Argument(UNKNOWN) for _ in required]
        if required and function.owner:
            call.positional[0] = Argument(_receiver(function, function.owner) or UNKNOWN)
        if path and path.calls and (site := path.calls[0].site):  # It may override defaults.
            count = len(site.positional) + bool(function.owner)
            call.positional += [Argument(UNKNOWN)] * (count - len(required))
            call.keywords = {name: Argument(UNKNOWN, keyword=name) for name in site.keywords}
            call.more_positional = call.more_keywords = site.is_open
        _trace_inputs(frame, function, call)
        cache = function.decorated
        is_cached = isinstance(cache, Descriptor) and cache.kind == "cache" and not function.owner
        frame.call(cache if cache and is_cached else function, call)


def _call(session: Session, function: Function) -> Region:
    definition, decorated = function.definition, function.decorated or function
    required = [p for p in definition.signature.positional if p.default is None]
    arguments = [Argument(UNKNOWN) for _ in required]
    if arguments and function.owner:
        arguments[0] = Argument(_receiver(function, function.owner) or UNKNOWN)
    call = Call(definition.place, arguments, {}, True, True, is_supposed=True)
    frame = session.frame_at(definition.place, _entry(function))
    session.pending = None
    frame.call(decorated if function in layers(decorated) else function, call)
    if isinstance(made := call.value(0), Instance) and made.state == "building":
        made.state = "built"  # The jits that its constructor has made run later.
    return frame.region


def _trace_inputs(frame: Frame, method: Function, call: Call) -> None:
    """Any argument may be a constant, but for an environment's inputs and a layer's data."""
    block = frame.session.block_of(method.definition)
    promised = (hierarchy.traced_inputs(frame.session.project, block) if block else None) or 0
    is_a_layer = method.owner is not None and method.definition.name == "__call__"
    inputs = method.definition.signature.positional[1:][: 1 if is_a_layer else promised]
    for position, parameter in enumerate(inputs, start=1):
        if parameter.default is None:
            written = parameter.annotation
            annotation = (parameter.place.at(written), method.closure) if written else None
            owner = "environment" if promised else "model"
            origin = Step(parameter.place, f"`{parameter.name}` is traced with the {owner}")
            value = tracers.as_annotated(frame, Unknown(), annotation, origin, not promised)
            call.positional[position] = Argument(value)


def _key(jitted: Wrapped, cls: Class | None) -> object:
    function = function_in(jitted)
    return jitted.place.node, function and function.definition, cls


def _rows_that_trace(session: Session) -> Iterator[int]:
    """A row of each piece of the file that makes or calls a jit, or decorates with a transform."""
    places: set[Place | None] = set()
    for event in session.events:
        if isinstance(event, WrapperMade | WrapperCalled):
            is_at_the_top = event.region.activation.kind == "module"
            if event.wrapped.wrapper.cache or is_at_the_top:
                outermost = [each.place for each in event.region.outward() if each.place][-2:]
                places.update([event.place, *outermost])
    fragments = {each.fragment for each in places if each and each.filename == session.filename}
    return (each.opening.start.row for each in fragments)


def _entry(function: Function) -> Region:
    region = Region("entry", None)
    region.function, region.enclosing = function, function.born
    return region


def may_have_other_callers(session: Session, jitted: Wrapped) -> bool:
    calls = session.calls.get(jitted, [])
    if any(event.guard == "expects-error" for event in calls):
        return False
    is_fully_called = any(not event.call.is_open for event in calls)
    is_offered = jitted in session.escapes or (
        jitted.born.kind == "module" and not _is_called_at_once(calls, jitted)
    )
    return is_offered or not is_fully_called


def _is_called_at_once(calls: list[WrapperCalled], jitted: Wrapped) -> bool:
    return any(event.call.has_callee_at(jitted.place) for event in calls)


def _receiver(method: Function, cls: Class) -> Value | None:
    """What a method's first parameter is, when nothing is known of its caller."""
    kinds = {v.kind for v in layers(method.decorated or method) if isinstance(v, Descriptor)}
    name = method.definition.name
    if "classmethod" in kinds:
        return cls
    if "staticmethod" in kinds or name == "__new__" or not method.definition.signature.positional:
        return None
    first = method.definition.signature.positional[0].name
    if first != "self" and not has_attributes_read(method.definition.node, first):
        return None  # It may be a plain function, which is called through its class.
    if name in (*CONSTRUCTORS, "setup"):
        return Instance(None, Region("once", None), cls, state="building", is_stand_in=True)
    return instances.stand_in(cls)
