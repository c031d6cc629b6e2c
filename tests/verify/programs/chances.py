"""Real faults that a run seems to clear, and sound code that it seems to convict."""

import collections
import contextlib
import dataclasses
import functools
import random
import types
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

X = jnp.ones(3)


@partial(jax.jit, static_argnums=0)
def apply(fn, x):
    return fn(x)


# Recompiles.


def lambda_is_made_once_for_many_calls():
    double = lambda v: v * 2
    for _ in range(5):
        apply(double, X)


def jit_is_made_once_for_many_calls():
    step = jax.jit(lambda v: v * 2)
    for _ in range(5):
        step(X)


def memo_keeps_one_lambda():
    memo = {}
    for _ in range(5):
        double = memo.setdefault("double", lambda v: v * 2)
        apply(double, X)


def same_function_is_jitted_again():
    def double(v):
        return v * 2

    for _ in range(5):
        jax.jit(double)(X)


def fresh_lambdas_alternate_with_a_kept_one():
    for _ in range(5):
        for fn in (jnp.sin, lambda v: v):
            apply(fn, X)


def lambda_is_warmed_by_another_call():
    for _ in range(5):
        fn = lambda v: v
        apply(fn, X)
        apply(fn, X + 0)


def jit_is_compiled_ahead_of_its_call():
    for _ in range(4):
        step = jax.jit(lambda v: v + 1)
        step.lower(X).compile()
        step(X)


def one_epoch_of_many_batches():
    scale = jax.jit(lambda x, epoch: x * epoch, static_argnums=1)
    for epoch in range(1):
        for _ in range(20):
            scale(X, epoch)


def value_stays_through_many_epochs():
    scale = jax.jit(lambda x, flag: x * flag, static_argnums=1)
    for epoch in range(4):
        for _ in range(100):
            scale(X, epoch // 10)


def both_styles_are_warmed_elsewhere():
    @jax.jit
    def power(x, exponent=2):
        return x**exponent

    power(X + 0, 3)
    power(X, exponent=3)
    power(X, 3)


# Errors.


def branch_runs_under_eager_grad():
    def loss(x):
        return x * x if x > 0 else -x

    fast = jax.jit(loss)
    jax.grad(loss)(1.0)
    return fast


def branch_runs_under_another_jit():
    def scale(x, flag):
        return x * 2 if flag else x

    traced = jax.jit(scale)
    jax.jit(scale, static_argnums=1)(X, True)
    return traced


def branch_is_static_in_its_own_jit():
    def scale(x, flag):
        return x * 2 if flag else x

    jax.jit(scale, static_argnums=1)(X, True)


def helper_is_reached_by_its_sound_caller():
    def sign(v):
        return 1 if v > 0 else -1

    @partial(jax.jit, static_argnums=1)
    def step(x, exact):
        if exact:
            return sign(x[0])
        return sign(2.0)

    step(X, False)


def own_check_shows_a_tracer():
    def check(x):
        raise ValueError(f"expected a matrix, got {x!r}")

    with contextlib.suppress(ValueError):
        jax.jit(lambda x: check(x))(X)


def bad_return_is_in_another_branch():
    @partial(jax.jit, static_argnums=1)
    def step(x, verbose):
        if verbose:
            return "done"
        return x

    step(X, False)


def option_is_passed_as_none():
    @jax.jit
    def scale(x, normalise=None):
        return x / x.sum() if normalise else x

    scale(X, normalise=None)


def static_field_is_never_compared():
    @jax.tree_util.register_pytree_node_class
    class Curve:
        def __init__(self, knots):
            self.knots = knots

        def tree_flatten(self):
            return (), self.knots

        @classmethod
        def tree_unflatten(cls, knots, _):
            return cls(knots)

    area, curve = jax.jit(lambda curve: 1.0), Curve(np.ones(3))
    for _ in range(3):
        area(curve)


def numpy_array_is_assigned_outside_jit():
    def clear(x):
        x[0] = 0
        return x

    fast = jax.jit(clear)
    clear(np.ones(3))
    return fast


def view_blocks_the_donation():
    update = jax.jit(lambda params: params + 1, donate_argnums=0)
    old = jnp.ones(1000)
    view = np.asarray(old)
    new = update(old)
    with contextlib.suppress(RuntimeError):  # Newer releases donate it all the same.
        return new - old, view


def donation_is_under_an_outer_jit():
    update = jax.jit(lambda params: params + 1, donate_argnums=0)
    jax.jit(lambda old: update(old) - old)(X)


def copy_is_read_after_the_donation():
    update = jax.jit(lambda params: params + 1, donate_argnums=0)
    params = jnp.ones(1000)
    kept = params + 0
    return update(params) - kept


# Effects and stale values.


def noise_has_a_traced_bound():
    jitter = jax.jit(lambda x, eps: x + random.uniform(-eps, eps))
    for _ in range(3):
        jitter(X, 0.1)


def one_trace_prints_as_often_as_it_is_called():
    def report(x):
        for _ in range(3):
            print(end="")
        return x

    fast = jax.jit(report)
    for _ in range(3):
        fast(X)


def print_runs_only_outside_the_jit():
    def report(x, loud):
        if loud:
            print(end="")
        return x

    fast = jax.jit(report, static_argnums=1)
    for _ in range(4):
        report(X, True)
        fast(X, False)


def local_object_has_a_cycle():
    class Node:
        def __init__(self):
            self.itself = self

    @jax.jit
    def step(x):
        node = Node()
        node.value = x
        return node.value

    for _ in range(3):
        step(X)


def tracer_is_taken_back():
    model = types.SimpleNamespace(weights=X)

    @jax.jit
    def step(x):
        saved = dict(vars(model))
        model.weights = x
        result = model.weights * 2
        vars(model).update(saved)
        return result

    for _ in range(3):
        step(X)


def another_line_leaks_into_the_same_object():
    model = types.SimpleNamespace()

    @jax.jit
    def step(x):
        model.weights = x
        model.last = model.weights * 2
        vars(model).update(weights=None)
        return model.last

    for _ in range(3):
        step(X)


def variable_is_put_back():
    current = None

    def reset():
        nonlocal current
        current = None

    @jax.jit
    def step(x):
        nonlocal current
        current = x
        result = current * 2
        reset()
        return result

    for _ in range(3):
        step(X)


def variable_belongs_to_the_trace():
    @jax.jit
    def step(x):
        total = 0

        def add(v):
            nonlocal total
            total = total + v

        add(x)
        return total

    for _ in range(3):
        step(X)


def depth_goes_up_and_down():
    state = types.SimpleNamespace(depth=0)

    @jax.jit
    def step(x):
        state.depth += 1
        vars(state)["depth"] -= 1
        return x * 2

    for _ in range(3):
        step(X)


def tracer_lies_deep_in_a_queue():
    recent = collections.deque(maxlen=2)

    @jax.jit
    def step(x):
        recent.append({"a": [{"b": {"c": (x,)}}]})
        return x * 2

    step(X)


def only_the_shapes_are_read():
    agent = types.SimpleNamespace(params={"w": X})
    step = jax.jit(lambda p: jax.tree.map(lambda a, b: a + jnp.ones_like(b), p, agent.params))
    for _ in range(3):
        agent.params = step(agent.params)


def large_array_is_compiled_in():
    holder = types.SimpleNamespace(table=jnp.zeros(20_000))
    step = jax.jit(lambda x: x * holder.table.sum())
    for _ in range(3):
        holder.table += step(X)[0] + 1


def numpy_array_is_compiled_in():
    holder = types.SimpleNamespace(table=np.full(3, 0.1))
    step = jax.jit(lambda x: x * holder.table)
    for _ in range(3):
        step(X)
        holder.table += 1


def scalar_array_is_returned():
    holder = types.SimpleNamespace(table=jnp.float32(0.5))
    step = jax.jit(lambda x: holder.table)
    for _ in range(3):
        holder.table = step(X) + 1


@dataclasses.dataclass
class Config:
    rate: float
    seen: int = 0

    def scaled(self, x):
        return x * self.rate


def unread_field_changes():
    config = Config(1.0)
    step = jax.jit(lambda x: config.scaled(x))
    for config.seen in range(3):
        step(X)


def field_is_read_by_a_method():
    config = Config(1.0)
    step = jax.jit(lambda x: config.scaled(x))
    for config.rate in (1.0, 2.0):
        step(X)


def unread_key_changes():
    def rate_of(options):
        return options["rate"]

    table = {"rate": 1.0, "step": 0}
    step = jax.jit(lambda x: x * rate_of(table))
    for table["step"] in range(3):
        step(X)


def new_shapes_hide_the_stale_value():
    config = Config(1.0)
    step = jax.jit(lambda x: x * config.rate)
    for config.rate in range(1, 5):
        step(np.ones(config.rate))


def value_returns_to_what_was_compiled():
    config = Config(1.0)
    step = jax.jit(lambda x: x * config.rate)
    for config.rate in (1, 2, 1):
        step(np.ones(config.rate))


def equal_by_value_self_is_traced_anew():
    @dataclasses.dataclass(frozen=True)
    class Solver:
        rate: float

        @partial(jax.jit, static_argnums=0)
        def step(self, x):
            return x * self.rate

    for rate in (1.0, 2.0, 3.0):
        Solver(rate).step(X)


# Unrolling and pytrees.


def long_loop_is_shaped_before_other_code_compiles():
    @jax.jit
    def deep(x):
        for _ in range(120):
            x = jnp.sin(x)
        return x

    jax.eval_shape(deep, X)
    deep(jax.jit(lambda v: v + 2)(X))


def long_loop_of_plain_python_is_in_a_large_program():
    @jax.jit
    def shallow(x):
        total = 0
        for n in range(120):
            total += n
        return functools.reduce(lambda v, _: v + 1, range(150), x * total)

    shallow(X)


def second_instance_is_converted_again():
    @jax.tree_util.register_pytree_node_class
    class Scaled:
        def __init__(self, value, factor):
            self.value, self.factor = value * factor, factor

        def tree_flatten(self):
            return (self.value,), self.factor

        @classmethod
        def tree_unflatten(cls, factor, leaves):
            return cls(*leaves, factor)

    for factor in (1, 2):
        jax.tree.map(lambda leaf: leaf, Scaled(X, factor))


def pattern_is_compared_with_a_tracer():
    @jax.jit
    def pick(stage):
        match stage:
            case 17:
                return stage
        return -stage

    with contextlib.suppress(TypeError):
        pick(1)


# Faults that lie beyond what a witness first looks at.


def epochs_repeat_more_keys_than_are_compared():
    for _ in range(2):
        for key in jax.random.split(jax.random.key(0), 250):
            jax.random.normal(key)


def short_loops_are_nested():
    @jax.jit
    def smooth(x):
        for _ in range(12):
            for _ in range(10):
                x = jnp.sin(x)
        return x

    smooth(X)


def inner_jit_keeps_an_outer_tracer():
    def adapt(weights):
        step = jax.jit(lambda x: x - weights)
        for _ in range(3):
            weights = step(X[0])
        return weights

    jax.vmap(adapt)(X)


def callable_model_is_replaced():
    class Model:
        def __init__(self, weights):
            self.weights = weights

        def __call__(self, x):
            return x * self.weights

    model = Model(X)
    step = jax.jit(lambda x: model(x))
    for _ in range(3):
        model = Model(step(X) + 1)


def stale_value_is_read_in_a_format_string():
    epoch = 0
    step = jax.jit(lambda x: x * len(f"epoch {epoch} of many"))
    for epoch in (1, 10):  # noqa: B007
        step(X)


def text_is_finished_before_it_is_staged():
    jax.jit(lambda x: jax.debug.print(f"{x}"))(X)


def donated_array_gives_only_its_shape():
    old = jnp.ones(3)
    update = jax.jit(lambda v: v + 1, donate_argnums=0)
    update(old)
    np.shape(old)


def _converting(convert):
    @jax.tree_util.register_pytree_node_class
    class Holder:
        def __init__(self, value):
            self.value = convert(value)

        def tree_flatten(self):
            return (self.value,), None

        @classmethod
        def tree_unflatten(cls, _, leaves):
            return cls(*leaves)

    return Holder(X)


def softmax_is_applied_again():
    _converting(jax.nn.softmax)


def jitter_is_added_again():
    _converting(lambda v: v + 1e-6)


def centring_again_only_rounds():
    _converting(lambda v: v - v.mean())


def second_run_finds_every_value():
    scale = jax.jit(lambda x, rate: x * rate, static_argnums=1)
    for _ in range(3):
        for epoch in range(9):
            scale(X, 0.9**epoch)


def key_is_handed_to_code_that_draws_nothing():
    key, used = jax.random.key(0), []
    jax.random.split(key)
    used.append(key)
