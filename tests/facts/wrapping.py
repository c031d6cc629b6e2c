"""Finds out, by running it, which `Wrapper` row describes a transformation."""

import functools
import importlib.util
import inspect

import jax
import jax.numpy as jnp
import numpy as np

from jaxlint.knowledge.wrappers import DONATION_MODES, Wrapper
from tests.facts.compiles import compiles, compiles_again
from tests.facts.samples import is_concrete, positional_parameters, resolve, works
from tests.facts.wrapper_options import LEADING_OPTIONS, required_options

X = np.array([[1.0, 2.0]], np.float32)

remembered = functools.cache


def total(x, y):
    return (3 * x).sum()


def annotated(x: np.ndarray, y: np.ndarray):
    """A type checker leaves a function without annotations as it is."""
    return total(x, y)


def laborious(x, y):
    """Long enough to be still running when a call that does not wait returns."""
    start = jnp.arange(100_000.0) * x.sum()
    return jax.lax.fori_loop(0, 10, lambda _, values: jnp.sin(values), start).sum()


class Model:
    def total(self, x, y):
        return total(x, y)


# The options that a wrapper may have. What each does is measured.
STATIC_POSITIONS = ("static_argnums", "static_broadcasted_argnums", "excluded")
AXES = ("in_axes", "in_specs")
RESHAPED = ("custom_gradient", "pallas_call", "shard_map")
RULES = ("defjvp", "def_jvp", "defvjp")


class Subject:
    """Each method that is named after a field of `Wrapper` observes that field.

    Every wrapped function is an `f(x, y)`, whatever else the library demands of it."""

    def __init__(self, name):
        self.name, self.short, self.tool = name, name.rpartition(".")[2], resolve(name)
        self.declared = inspect.signature(self.tool).parameters
        self.is_linen = name.startswith("flax.linen.")
        self.has_carry = name == "flax.linen.scan"

    def observe(self):
        return Wrapper(**{field: getattr(self, field)() for field in Wrapper._fields})

    def apply(self, function, **options):
        if self.short in LEADING_OPTIONS:
            args, kwargs = LEADING_OPTIONS[self.short]
            return self.tool(*args, **kwargs)(function)
        if self.name == "haiku.without_apply_rng":
            function = resolve("haiku.transform")(function)
        return self.tool(function, **required_options(self.name) | options)

    def wrap(self, function, **options):
        if self.is_linen:
            block = self.apply(self.as_module(function), **options)()
            return functools.partial(block.apply, {}, *[0.0] * self.has_carry)
        if self.short == "loop_tqdm":
            return lambda x, y: self.apply(lambda _, pair: function(*pair))(0, (x, y))
        if self.short == "scan_tqdm":
            return lambda x, y: self.apply(lambda pair, _: function(*pair))((x, y), 0)
        wrapped = self.apply(self.adapted(function), **options)
        if hasattr(wrapped, "apply"):
            if self.short == "transform_with_state":
                return lambda *args, **kwargs: wrapped.apply({}, {}, None, *args, **kwargs)[0]
            return functools.partial(wrapped.apply, *[{}, None][: self.kept_back(wrapped)["apply"]])
        self.add_rules(wrapped, function)
        return wrapped

    def adapted(self, function):
        return self.reshaped(function)[self.short] if self.short in RESHAPED else function

    @remembered
    def reshaped(self, function):
        def kernel(x, y, out):
            self.got_refs = works(lambda: x.__setitem__(..., x[...]))
            out[...] = function(x[...], y[...])

        return {
            "custom_gradient": lambda x, y: (function(x, y), lambda slope: (slope, slope)),
            "pallas_call": kernel,
            "shard_map": lambda x, y: function(x, y)[None],
        }

    @remembered
    def as_module(self, function):
        class Block(resolve("flax.linen.Module")):
            def __call__(self, x, y):
                return function(x, y)

        class Cell(resolve("flax.linen.Module")):
            def __call__(self, carry, x, y):
                return carry, function(x, y)

        return Cell if self.has_carry else Block

    def add_rules(self, wrapped, function):
        if self.short.endswith("custom_jvp"):
            register = getattr(wrapped, "def_jvp", None) or wrapped.defjvp
            register(lambda primals, tangents: (function(*primals), tangents[0].sum()))
        elif self.short == "filter_custom_vjp":
            wrapped.def_fwd(lambda _, x, y: (function(x, y), None))
            wrapped.def_bwd(lambda *_: X)
        elif self.short == "custom_vmap":
            wrapped.def_vmap(lambda size, batched, x, y: (function(x, y), True))
        elif self.short == "custom_vjp":
            wrapped.defvjp(lambda x, y: (function(x, y), None), lambda *_: (X, X))

    def second(self, ask, *args, options=None, **kwargs):
        """Whether `ask(y)` holds each time that the body runs."""
        answers = []

        def function(x, y):
            answers.append(ask(y))
            return total(x, y)

        self.wrap(function, **options or {})(*args, **kwargs)
        assert answers
        return all(answers)

    def keeps_value(self, *args, **kwargs):
        """Whether the call works, and the body may branch on `y`."""
        answers = []
        works(lambda: answers.append(self.second(is_concrete, *args, **kwargs)))
        return answers == [True]

    def option(self, names, has_effect):
        return next((name for name in names if name in self.declared and has_effect(name)), None)

    @functools.cached_property
    def compiles_new_functions(self):
        return compiles_again(lambda: self.wrap(lambda x, y: total(x, y))(X, X))

    @remembered
    def cache(self):
        wrapped, model = self.wrap(total), Model()
        if not self.compiles_new_functions or compiles_again(lambda: wrapped(X, X)):
            return None
        if compiles(lambda: self.wrap(total)(X, X)):
            return "none"
        return "identity" if compiles_again(lambda: self.wrap(model.total)(X, X)) else "equality"

    def compiles_eagerly(self):
        return self.compiles_new_functions and self.cache() is None

    @remembered
    def traces(self):
        if self.second(is_concrete, X, X):
            return "none"
        axes = self.axes()
        spares = axes and self.keeps_value(X, X, options=self.unmapped(axes))
        return "mapped" if spares else "all"

    def arrays_only(self):
        kept = []
        works(lambda: kept.append(self.second(lambda y: type(y) is float, X, 1.0)))
        return self.traces() != "none" and kept == [True]

    def stages(self):
        return not self.second(lambda _: is_concrete(jnp.sin(1.0)), X, X)

    @remembered
    def static_positions(self):
        position = 1 + self.is_linen
        return self.option(
            STATIC_POSITIONS, lambda name: self.keeps_value(X, 1, options={name: (position,)})
        )

    @remembered
    def static_names(self):
        return self.option(
            ["static_argnames", "excluded"],
            lambda name: self.keeps_value(X, y=1, options={name: ("y",)}),
        )

    def infers(self):
        positions, names = self.static_positions(), self.static_names()
        both_ways = [
            positions and self.keeps_value(X, y=1, options={positions: (1 + self.is_linen,)}),
            positions and (not names or self.keeps_value(X, 1, options={names: ("y",)})),
        ]
        return all(both_ways)

    def deleted(self, option, value):
        """Which of the two arguments are gone after a call."""
        step = self.wrap(lambda x, y: (x + 1, y + 1), **{option: value})
        arguments = step(jnp.array(X), jnp.array(X))
        step(*arguments)
        return [each.is_deleted() for each in arguments]

    def donated_positions(self):
        positions = (1 + self.is_linen,)
        return self.option(
            ["donate_argnums"], lambda name: self.deleted(name, positions) == [False, True]
        )

    def donated_names(self):
        return self.option(
            ["donate_argnames"], lambda name: self.deleted(name, ("y",)) == [False, True]
        )

    def donation_mode(self):
        def follows_the_modes(name):
            offered = [m for m in DONATION_MODES if works(lambda m=m: self.apply(total, donate=m))]
            expected = [[DONATION_MODES[mode] == 0, True] for mode in offered]
            return offered and [self.deleted(name, mode) for mode in offered] == expected

        return self.option(["donate"], follows_the_modes)

    def unmapped(self, axes):
        """The option that maps `x` and not `y`."""
        mapped = jax.sharding.PartitionSpec("i") if axes == "in_specs" else 0
        return {axes: (mapped, resolve("flax.linen.broadcast") if self.has_carry else None)}

    @remembered
    def axes(self):
        def leaves_whole(name):
            wrapped = []
            options = self.unmapped(name)
            works(lambda: wrapped.append(self.second(lambda y: y.ndim == 2, X, X, options=options)))
            return wrapped == [True]

        return self.option(AXES, leaves_whole)

    @remembered
    def differentiated(self):
        def picks(name):
            wrapped = self.wrap(lambda x, y: (x * y).sum(), **{name: 1})
            return jax.tree.leaves(jax.eval_shape(wrapped, X, X[0]))[-1].shape[-2:] != X.shape

        return self.option(["argnums"], picks)

    def binds_keywords(self):
        if axes := self.axes():
            return works(lambda: self.wrap(total, **self.unmapped(axes))(X, y=X))
        if differentiated := self.differentiated():
            return works(lambda: self.wrap(total, **{differentiated: 1})(X, y=X))
        return not self.static_names() and self.infers()

    def positional_options(self):
        return () if self.options_first() else positional_parameters(self.tool)[1:]

    def gives(self):
        def kind(value):
            if not isinstance(value, jax.Array | np.generic):
                return "unknown"
            if np.sum(value) == total(X, X):
                return "result"
            return "gradient" if value.shape[-2:] == X.shape else "unknown"

        result = self.wrap(total)(X, X)
        if self.has_carry:
            result = result[1]
        is_pair = isinstance(result, tuple) and list(map(kind, result)) == ["result", "gradient"]
        return "value-and-gradient" if is_pair else kind(result)

    def keys_on_call_style(self):
        wrapped = self.wrap(lambda x, y: total(x, y))
        takes_keywords = self.cache() and works(lambda: wrapped(X, y=X))
        return bool(takes_keywords and compiles(lambda: wrapped(X, X)))

    def compares_by_value(self):
        function = self.as_module(total) if self.is_linen else annotated
        first, second = self.apply(function), self.apply(function)
        return bool(first == second)

    def lifted(self):
        module = resolve("flax.linen.Module") if self.is_linen else ()
        made = self.apply(self.as_module(total) if self.is_linen else total)
        return isinstance(made, type) and issubclass(made, module)

    def updates_arguments(self):
        is_asked = self.name.startswith("flax.nnx.") or self.cache()
        if not (is_asked and importlib.util.find_spec("flax")):
            return False
        nnx = resolve("flax.nnx")

        class Counter(nnx.Module):
            def __init__(self):
                self.count = nnx.Variable(jnp.zeros(1))

        def count(x, y):
            y.count[...] += 1
            return total(x, y)

        counter = Counter()
        works(lambda: self.wrap(count)(X, counter))
        return bool(np.asarray(counter.count[...]).sum() == 1)

    def waits(self):
        if not self.cache():
            return False  # Only a jit is asked.
        wrapped, x = self.wrap(laborious), jnp.array(X)
        wrapped(x, x).block_until_ready()
        return all(wrapped(x, x).is_ready() for _ in range(5))

    def calls_back(self):
        return "callback" in str(jax.make_jaxpr(lambda: [self.wrap(total)(X, X)][:0])())

    def passes_refs(self):
        self.got_refs = False
        self.wrap(lambda x, y: total(x, y))(X, X)
        return self.got_refs

    def options_first(self):
        if self.short not in LEADING_OPTIONS:
            return False  # It has been applied to a function directly.
        ran = []
        works(lambda: self.tool(lambda *_: ran.append(True))(X, X))
        return not ran

    def kept_back(self, made):
        def count(member):
            for leading in ([None], [{}], [{}, None], [{}, {}], [{}, {}, None]):
                if works(lambda given=leading: member(*given, X, X)):
                    return len(leading)
            raise LookupError(f"no call fits {member}")

        return {field: count(getattr(made, field)) for field in getattr(made, "_fields", ())}

    def members(self):
        made = self.apply(self.as_module(total) if self.is_linen else total)
        return () if self.drops() else tuple(self.kept_back(made).items())

    def drops(self):
        if self.name != "haiku.without_apply_rng":
            return ()
        record = resolve("haiku.transform_with_state")(total)
        before, after = self.kept_back(record), self.kept_back(self.tool(record))
        return tuple(field for field in before if after[field] == before[field] - 1)

    def spares_keywords(self):
        seen = []

        def function(x, y):
            seen.append(tuple(isinstance(each, jax.core.Tracer) for each in (x, y)))
            return total(x, y)

        works(lambda: self.wrap(function)(X, y=X))
        return self.traces() != "none" and seen[:1] == [(True, False)]

    def skips(self):
        return 0  # `wrap` has passed on every argument.

    def rules(self):
        def style(method):
            wrapped, received = self.apply(total), []

            def rule(*args):
                received.append(args)
                raise StopAsyncIteration

            getattr(wrapped, method)(*[rule] * (2 if method == "defvjp" else 1))
            assert not works(lambda: jax.eval_shape(jax.grad(wrapped), X, X))
            first, second = received[0]
            return "paired" if isinstance(first, tuple) and len(second) == 2 else "plain"

        made = self.apply(self.as_module(total) if self.is_linen else total)
        return tuple((method, style(method)) for method in RULES if hasattr(made, method))
