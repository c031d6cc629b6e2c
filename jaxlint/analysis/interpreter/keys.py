"""Where PRNG keys are used up."""

from __future__ import annotations

from collections.abc import Container, Hashable

from jaxlint.analysis.index import mutability
from jaxlint.analysis.interpreter import tracers
from jaxlint.analysis.interpreter.frame import Frame
from jaxlint.analysis.model.calls import Argument, Call
from jaxlint.analysis.model.classes import Instance
from jaxlint.analysis.model.events import KeyConsumed
from jaxlint.analysis.model.lattice import leaves, token_of
from jaxlint.analysis.model.values import (
    NONE,
    UNSET,
    Array,
    Dict,
    LibraryObject,
    Unknown,
    Value,
    constant_of,
    identity_of,
    is_traced,
    is_unknown,
)
from jaxlint.knowledge.keys import (
    APPLYING_METHODS,
    DEFAULT_STREAM,
    DRAWS_DIRECTLY_WITH,
    DROPOUT_STREAM,
    KEY_CONSUMERS,
    KEY_OPTION,
    KEYED_METHODS,
    SAMPLER_DEPTHS,
    SEED_OPTION,
    SEEDED_SAMPLERS,
    STREAM_SAMPLERS,
    STREAMS_OPTION,
    Consumption,
)
from jaxlint.knowledge.python import CONSTRUCTORS


def consume(frame: Frame, name: str, call: Call, result: Value | None) -> None:
    if argument := call.argument(0, "key"):
        exception = DRAWS_DIRECTLY_WITH.get(name)
        depth = 0 if exception and call.argument(*exception) else SAMPLER_DEPTHS.get(name, 0)
        _record(frame, argument.value, argument, KEY_CONSUMERS[name], call, result, depth)


def fold(frame: Frame, call: Call, result: Array) -> None:
    """One number, folded into one key, gives one key."""
    data = call.value(1, "data")
    if (number := token_of(data)) is not UNSET:
        tracers.as_part(frame, call.value(0, "key"), ("folded", number), result)


def seed(frame: Frame, call: Call, result: Array) -> None:
    """A jitted function, or a loop, that makes a key from one number makes the same each time."""
    _seed(frame, call.value(0, "seed"), call.place, result)


def _seed(frame: Frame, number: Value, place: Hashable, result: Array) -> None:
    loop = next((each.loop for each in frame.region.outward() if each.loop), None)
    if not (loop or frame.region.compiled):
        return
    session, token = frame.session, _token_of_seed(frame, number)
    if token is UNSET:
        return
    if frame.region.compiled:
        result.same_as = session.part(NONE, (place, token), result)
    elif loop and loop.is_a_statement and not loop.is_sweep:
        calls = [r.call for r in frame.region.outward(frame.region.pass_of(loop)) if r.call]
        way = tuple(each.place for each in calls)
        result.same_as = session.part(NONE, (place, token, loop, way), result)
        session.reseeded.add(result.same_as)
        if calls and all(each.value is not number for each in calls[-1].arguments):
            session.seeded_by_helpers.add(result.same_as)


def _token_of_seed(frame: Frame, number: Value) -> object:
    if not is_unknown(number):
        return constant_of(number)
    project, filename, name = frame.session.project, frame.session.filename, number.read_as
    is_fixed = not name or mutability.is_fixed_on_any_object(project, name, filename)
    return token_of(number) if is_fixed else UNSET


def take_from_stream(frame: Frame, streams: LibraryObject, method: str, call: Call) -> Array:
    """A method of an `nnx.Rngs`, which gives its next key or draws from it."""
    key = _next_key(frame, streams, streams.maker.streams.get(method, method), call)
    if method not in STREAM_SAMPLERS:
        return key
    if key.same_as:
        consume_argument(frame, Argument(key, call.receiver), "draw", call)
    return tracers.computed(frame, None, call.place)


def drop_out_with(frame: Frame, argument: Argument, call: Call) -> None:
    streams = argument.value
    if isinstance(streams, LibraryObject) and streams.maker.streams:
        key = _next_key(frame, streams, DROPOUT_STREAM, call)
        if key.same_as:
            consume_argument(frame, argument.holding(key), "draw", call)


def _next_key(frame: Frame, streams: LibraryObject, name: str, call: Call) -> Array:
    """Streams that are made anew for each use start again, and so give the same key there."""
    key, born = tracers.computed(frame, None, call.place), streams.born
    key.dtype, since = "key", list(frame.region.outward(born))
    start = streams.parts.get(name) or streams.parts.get(DEFAULT_STREAM)
    is_new = frame.region.is_within(born) and not any(each.loop for each in since)
    if start is None or streams.traced or not is_new:
        return key
    if any(each.function and each.function.definition.name in CONSTRUCTORS for each in since):
        return key  # A model is often built only to be given other weights.
    way = streams.place, call.place, *(each.place for each in since if each.kind == "call")
    if isinstance(start, Array):
        return tracers.as_part(frame, start, way, key)
    with frame.inside(born):
        _seed(frame, start, way, key)
    return key


def held_by_a_copy(frame: Frame, tree: Value, changed: Container[object]) -> Unknown | None:
    """A copy of a traced tree of unknown structure, if its unchanged parts include used keys."""
    session, identity = frame.session, identity_of(tree) if is_traced(tree) else None
    parts = session.parts.get(identity, {}).items() if identity else ()
    # A part that was taken by position may be any of the changed ones.
    unchanged = ((at, part) for at, part in parts if isinstance(at, str) and at not in changed)
    kept: dict[Hashable, Value] = {at: part for at, part in unchanged if part in session.used_keys}
    if not kept:
        return None
    session.key_holders.add(copy := Unknown())
    session.parts[copy] = kept
    return copy


def consume_argument(
    frame: Frame, argument: Argument, how: Consumption, call: Call, depth: int = 0
) -> None:
    _record(frame, argument.value, argument, how, call, depth=depth)


def consume_out_of_sight(frame: Frame, method: str, call: Call) -> None:
    """For code that is not seen, where the form of the call shows that it uses a key.

    As in `policy.sample(seed=key)`, `apply_fn(params, x, rngs={...})` and `env.step(key, ...)`.
    """
    seed = call.keywords.get(SEED_OPTION) if method in SEEDED_SAMPLERS else None
    if seed and isinstance(seed.value, Array) and seed.value.library == "jax":
        consume_argument(frame, seed, "draw", call)
    streams = call.keywords.get(STREAMS_OPTION) if method in APPLYING_METHODS else None
    if streams and isinstance(streams.value, Dict):
        consume_streams(frame, streams, call, "unseen")
    given = call.positional if method in KEYED_METHODS else []
    for argument in filter(None, (*given, call.keywords.get(KEY_OPTION))):
        if not _is_a_key(argument.value):
            continue
        if argument.keyword == KEY_OPTION and _builds_a_network(frame):
            _record(frame, argument.value, argument, "weights", call, depth=1, is_assumed=True)
        else:
            consume_argument(frame, argument, "unseen", call)
    for argument in call.positional if frame.scope in frame.session.splitters else ():
        if is_known_as_a_key(frame, argument.value):
            consume_argument(frame, argument, "handed", call)


def is_known_as_a_key(frame: Frame, value: Value) -> bool:
    """By how it was made, or by how it has been used."""
    return _is_a_key(value) or identity_of(value) in frame.session.used_keys


def _is_a_key(value: Value) -> bool:
    return isinstance(value, Array) and value.dtype == "key"


def _builds_a_network(frame: Frame) -> bool:
    """Whether a constructor is running, whose library has each layer take a key for its weights."""
    owners = (each.call.value(0) for each in frame.region.outward() if each.call)
    built = (each for each in owners if isinstance(each, Instance) and each.state == "building")
    return any(base.seeds_layers for each in built for base in each.cls.library_bases)


def consume_streams(
    frame: Frame, argument: Argument, call: Call, how: Consumption = "stream"
) -> None:
    for key in dict.fromkeys(leaves(argument.value)):
        _record(frame, key, argument, how, call)


def _record(
    frame: Frame,
    key: Value,
    argument: Argument,
    how: Consumption,
    call: Call,
    result: Value | None = None,
    depth: int = 0,
    is_assumed: bool = False,
) -> None:
    if identity := identity_of(key):
        frame.session.tally.key_uses += 1
        frame.session.used_keys.add(identity)
        if how == "split":
            frame.session.splitters.add(frame.scope)
        subject = argument.place or call.place
        frame.record(KeyConsumed(call.place, identity, subject, how, result, depth, is_assumed))
