"""Finds out what a function needs of its arguments: which refuse a tracer, what a key is for."""

import inspect

import jax
import numpy as np

from tests.facts.samples import VALUES, bind, jax_sample, resolve, under_jit, works

# Where the usual sample has too few arguments, or the wrong ones, to try every parameter.
SAMPLES = {
    "chex.assert_equal": "2, 2",
    "chex.assert_is_divisible": "4, 2",
    "chex.assert_scalar": "2",
    "chex.assert_scalar_in": "2, 0, 4",
    "chex.assert_scalar_negative": "-2",
    "chex.assert_scalar_non_negative": "2",
    "chex.assert_scalar_positive": "2",
    "numpyro.plate": "'rows', 4",
    "jax.lax.fori_loop": "0, 2, lambda i, x: x, s",
    "jax.lax.map": "abs, v",
    "jax.lax.scan": "lambda carry, _: (carry, carry), s, None, 2",
    "jax.numpy.apply_along_axis": "abs, 0, v",
    "jax.numpy.arange": "0, 4, 1",
    "jax.numpy.compress": "b, v, size=2",
    "jax.numpy.extract": "b, v, size=2",
    "jax.numpy.fromfunction": "abs, (4,)",
    "jax.numpy.squeeze": "v[None]",
    "jax.numpy.where": "b, size=2",
    "jax.lax.associative_scan": "lambda a, b: a + b, v",
}

# What is tried for a parameter whose default is None, after its default and before the arrays.
GUESSES = [2, 0, 1, (4,), (0,), (0, 1), (4, 4), (1, 0), (1, 1), 4]
ARRAYS = [VALUES[name] for name in ("v", "i", "m")]


def is_numeric(value):
    if isinstance(value, tuple | list):
        return bool(value) and all(map(is_numeric, value))
    return type(value) in (bool, int, float)


def named_parameters(function):
    declared = inspect.signature(function).parameters.values()
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return {each.name: each for each in declared if each.kind not in variadic}


def probe_of(name):
    return Probe(resolve(name), SAMPLES.get(name) or jax_sample(name))


class Probe:
    def __init__(self, function, arguments):
        self.function, self.parameters = function, named_parameters(function)
        self.args, self.kwargs = bind(arguments)

    def position(self, name):
        is_keyword = self.parameters[name].kind is inspect.Parameter.KEYWORD_ONLY
        return None if is_keyword else list(self.parameters).index(name)

    def call(self, name, value):
        position, args = self.position(name), self.args
        if position is not None and position < len(args):
            return self.function(*args[:position], value, *args[position + 1 :], **self.kwargs)
        return self.function(*args, **self.kwargs | {name: value})

    def usual(self, name):
        position = self.position(name)
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.kwargs.get(name, self.parameters[name].default)

    def takes(self, name, value):
        return works(lambda: under_jit(lambda: self.call(name, value)))

    def takes_traced(self, name, value):
        return works(lambda: under_jit(lambda tracer: self.call(name, tracer), value))

    def valid_number(self, name):
        """A number, or a tuple of them, that the parameter takes. None if there is none."""
        usual = self.usual(name)
        tried = [usual] if is_numeric(usual) else GUESSES if usual in (None, ()) else []
        return next((value for value in tried if self.takes(name, value)), None)

    def refuses_traced_number(self, name):
        if isinstance(self.usual(name), np.ndarray):
            return False
        value = self.valid_number(name)
        return value is not None and not self.takes_traced(name, value)

    def refuses_every_tracer(self, name):
        return self.refuses_traced_number(name) and not any(
            self.takes_traced(name, array) for array in ARRAYS
        )


DRAWING = {"random_bits", "random_gamma", "random_poisson"}


def primitives(jaxpr):
    found = set()
    for equation in jaxpr.eqns:
        found.add(equation.primitive.name)
        for value in jax.tree.leaves(list(equation.params.values())):
            inner = getattr(value, "jaxpr", value)
            found |= primitives(inner) if hasattr(inner, "eqns") else set()
    return found


def use_of_key(function):
    """What `function(key)` does, which is given no other key."""
    found = primitives(jax.make_jaxpr(function)(VALUES["key"]).jaxpr)
    return "draw" if found & DRAWING else "split" if "random_split" in found else None
