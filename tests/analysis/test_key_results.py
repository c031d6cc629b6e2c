"""What becomes of a reused key decides how sure JIT601 is, and what it says."""

import textwrap

import pytest

from tests.analysis.linting import ROOT, assert_marks_are_met, files_of, findings_in

HELPERS = """\
import jax
from elsewhere import show

def draw_first(key):
    one, other = jax.random.split(key)
    return jax.random.normal(one), other

def also_draw_first(key):
    one, other = jax.random.split(key)
    return jax.random.uniform(one), other

def draw_second(key):
    one, other = jax.random.split(key)
    return jax.random.uniform(other), one

def go_deeper(key):
    one, other = jax.random.split(key)
    return draw_first(one), other

def also_go_deeper(key):
    one, other = jax.random.split(key)
    return also_draw_first(one), other

def draw_rows(key):
    return jax.vmap(lambda row: jax.random.uniform(row))(jax.random.split(key, 3))

def hand_on(key):
    return show(*jax.random.split(key))

def run(given, batches, state):
    key = jax.random.key(0)
"""

SPLITS = {
    "the same part is drawn from": ("return draw_first(key), also_draw_first(key)", "proven"),
    "the same part of a part is": ("return go_deeper(key), also_go_deeper(key)", "proven"),
    "one draws from every part": ("return draw_second(key), draw_rows(key)", "proven"),
    "different parts are drawn from": ("return draw_first(key), draw_second(key)", "suspect"),
    "the parts of one go out of sight": ("return draw_first(key), hand_on(key)", "suspect"),
    "the key is the caller's": ("return draw_first(given), hand_on(given)", "proven"),
    "it is a part of the caller's": (
        "key, own = jax.random.split(given)\nreturn draw_first(own), hand_on(own)",
        "proven",
    ),
    "the last part is not the first": (
        "return jax.random.normal(jax.random.split(key)[-1]), draw_first(key)",
        "suspect",
    ),
    "both splits are in plain sight": (
        "_, a = jax.random.split(key)\nkey, b = jax.random.split(key)\nreturn show(a, b)",
        "proven",
    ),
    "a loop does it on every pass": (
        "for batch in batches:\n    key, own = jax.random.split(key)\n"
        "    show(draw_first(own), hand_on(own))",
        "proven",
    ),
    "training never advances it": (
        "for batch in batches:\n    state = show(state, batch, *jax.random.split(key))",
        "proven",
    ),
    "a key that was split off for it is idle": (
        "key, spare = jax.random.split(key)\nreturn draw_first(key), hand_on(key)",
        "proven",
    ),
    "that key has a use": (
        "key, spare = jax.random.split(key)\nreturn draw_first(key), hand_on(key), spare",
        "suspect",
    ),
    "only the key to go on with is idle": (
        "key, own = jax.random.split(key)\nreturn draw_first(own), hand_on(own)",
        "suspect",
    ),
}


def reuse_in(body):
    filename, text = f"{ROOT}/program.py", HELPERS + textwrap.indent(body, "    ") + "\n"
    (finding,) = findings_in({filename: text}, filename, certainty="suspect")
    assert finding.code == "JIT601"
    return finding


def notes_of(name):
    related = reuse_in(SPLITS[name][0]).related
    return {(each.span.start.row, each.message) for each in related}


@pytest.mark.parametrize("name", SPLITS)
def test_the_uses_of_the_parts_set_the_certainty(name):
    body, expected = SPLITS[name]
    assert reuse_in(body).certainty == expected


def test_the_draws_that_collide_are_shown():
    expected = {(6, "a part is drawn from here"), (10, "and the same one here")}
    assert expected <= notes_of("the same part of a part is")


def test_the_idle_key_is_shown():
    expected = 32, "`spare` is split off here, and never used"
    assert expected in notes_of("a key that was split off for it is idle")


@pytest.mark.parametrize(
    ("first", "second", "severity"),
    [
        ("normal(key)", "uniform(key)", "error"),
        ("normal(key)", "choice(key, 9)", "warning"),
        ("normal(key)", "choice(key, 9, p=state)", "error"),
        ("randint(key, (), 0, 9)", "choice(key, 9)", "error"),
        ("gamma(key, 2.0)", "normal(key)", "warning"),
        ("gamma(key, 2.0)", "chisquare(key, 4.0)", "error"),
    ],
)
def test_draws_are_called_related_only_if_they_take_the_same_bits(first, second, severity):
    finding = reuse_in(f"return jax.random.{first}, jax.random.{second}")
    assert finding.severity == severity
    assert ("are related" in finding.message) == (severity == "error")


@pytest.mark.parametrize(("second", "is_paired"), [("state", True), ("other", False)])
def test_choices_are_paired_only_by_the_same_weights(second, is_paired):
    text = (
        "from jax.random import choice\n"
        "def pick(key, state, other):\n"
        f"    return choice(key, 9, p=state), choice(key, 9, p={second})\n"
    )
    files = files_of({"picks.py": text})
    assert [each.code for each in findings_in(files, *files)] == ([] if is_paired else ["JIT601"])


def test_a_loop_that_changes_the_weights_pairs_nothing():
    assert_marks_are_met(
        {
            "picks.py": """
                from jax.random import choice

                def pick(key, tables):
                    return [choice(key, 9, p=table) for table in tables]  # expect: JIT601
            """
        }
    )


AGENT = """
    import jax

    class Agent:
        def __init__(self, seed):
            self.key = jax.random.key(seed)

        def act(self, x):
            {body}
"""
DRAW = "return x + jax.random.normal(self.key)"
DROP = "key, own = jax.random.split(self.key); return x + jax.random.normal(own)"
KEEP = "self.key, own = jax.random.split(self.key); return x + jax.random.normal(own)"
FOLD = "key, own = jax.random.split(self.key); return jax.random.fold_in(own, x)"
OTHER_HALF = "\n        def rest(self): key, own = jax.random.split(self.key); return key"
LOOP = "import agent\ndef train(actor, x, xs):\n    for _ in range(99):\n        {body}\n"

STORED_KEYS = {
    "a loop steps it": (DRAW, "x = actor.act(x)", "proven"),
    "the next key is dropped": (DROP, "pass", "latent"),
    "nothing is fed back": (DRAW, "print(actor.act(x))", "suspect"),
    "each pass has another object": (DRAW, "actor = xs.pop(); x = actor.act(x)", "suspect"),
    "the next key is stored": (KEEP, "x = actor.act(x)", None),
    "a number is folded in": (FOLD, "x = actor.act(x)", "suspect"),
    "another method has the other part": (DROP + OTHER_HALF, "pass", "suspect"),
    "the loop sets the key": (DROP, "actor.key = xs.pop(); x = actor.act(x)", None),
}


@pytest.mark.parametrize("name", STORED_KEYS)
def test_a_key_that_an_object_keeps(name):
    method, step, expected = STORED_KEYS[name]
    files = files_of({"agent.py": AGENT.format(body=method), "train.py": LOOP.format(body=step)})
    found = findings_in(files, f"{ROOT}/agent.py", certainty="suspect")
    assert {each.code: each.certainty for each in found}.get("JIT601") == expected


def test_a_used_key_is_followed_through_two_other_functions():
    assert_marks_are_met(
        {
            "agent.py": """
                import jax

                @jax.jit
                def explore(key, x):
                    return key, x + jax.random.normal(jax.random.split(key)[1])

                class Agent:
                    def __init__(self):
                        self.key = jax.random.key(0)

                    def act(self, x):
                        self.key, x = explore(self.key, x)
                        return x
            """,
            "train.py": """
                from agent import Agent

                def train(x):
                    actor = Agent()
                    for _ in range(99):
                        x = actor.act(x)  # expect: JIT601
            """,
        }
    )


def test_a_declared_state_keeps_its_key_from_pass_to_pass():
    assert_marks_are_met(
        {
            "train.py": """
                import jax
                from flax import struct

                class State(struct.PyTreeNode):
                    key: jax.Array
                    x: jax.Array

                    def stuck(self):
                        key, own = jax.random.split(self.key)  # expect: JIT601
                        return self.replace(x=self.x + jax.random.normal(own))

                    def moved(self):
                        key, own = jax.random.split(self.key)
                        return self.replace(key=key, x=self.x + jax.random.normal(own))

                def train(one: State, other: State):
                    for _ in range(99):
                        one, other = one.stuck(), other.moved()
            """
        }
    )


def test_one_key_is_known_by_its_default_its_entry_and_its_fold():
    assert_marks_are_met(
        {
            "noise.py": """
                from jax.random import fold_in, key, normal

                def jitter(x, seed=key(0)):
                    return x + normal(seed)  # expect: JIT601

                def walk(x):
                    for _ in range(99):
                        x = jitter(x)

                def pair(state):
                    return normal(state["key"]), normal(state["key"])  # expect: JIT601

                def train(seed, x, epochs, steps):
                    for epoch in range(epochs):
                        for step in range(steps):
                            x += normal(fold_in(seed, epoch))  # expect: JIT601
                            x += normal(fold_in(fold_in(seed, epoch), step))
            """
        }
    )


@pytest.mark.parametrize(
    ("member", "between", "expected"),
    [
        ("key: object", "pass", "proven"),
        ("key = property(print)", "pass", "suspect"),
        ("key: object", "state.key = other", None),
        ("def __call__(self): self.key = self.next", "state()", "suspect"),
    ],
)
def test_the_attribute_of_an_unknown_object_is_one_key_if_it_is_stored(member, between, expected):
    text = (
        f"from jax.random import normal\nclass State:\n    {member}\n"
        f"def pair(state, other):\n    first = normal(state.key)\n    {between}\n"
        "    return first, normal(state.key)\n"
    )
    files = files_of({"noise.py": text})
    found = findings_in(files, *files, certainty="suspect")
    assert {each.code: each.certainty for each in found}.get("JIT601") == expected


def test_an_inner_loop_that_takes_the_same_keys_in_each_epoch():
    assert_marks_are_met(
        {
            "noise.py": """
                from jax.random import fold_in, normal, split

                def folded(seed, x, epochs, steps):
                    for epoch in range(epochs):
                        for step in range(steps):
                            x += normal(fold_in(seed, step))  # expect: JIT601

                def listed(seed, x, epochs, steps):
                    keys = split(seed, steps)
                    for epoch in range(epochs):
                        for key in keys:
                            x += normal(key)  # expect: JIT601

                def counted_on(seed, x, epochs, steps):
                    for epoch in range(epochs):
                        for step in range(steps):
                            x += normal(fold_in(seed, epoch * steps + step))

                def compared(seed, starts, steps):
                    for x in starts:
                        for step in range(steps):
                            x += normal(fold_in(seed, step))
            """
        }
    )


@pytest.mark.parametrize(("targets", "expected"), [("own, _", []), ("_, own", ["JIT601"])])
def test_two_splits_collide_only_in_a_part_that_both_read(targets, expected):
    text = (
        "from jax.random import normal, split\n"
        "def build(key, n):\n    key, *rest = split(key, n)\n    return [normal(k) for k in rest]\n"
        f"def pair(key):\n    built = build(key, 4)\n    {targets} = split(key)\n"
        "    return built, normal(own)\n"
    )
    files = files_of({"noise.py": text})
    assert [each.code for each in findings_in(files, *files)] == expected


def test_a_loop_that_makes_its_key_from_one_seed():
    assert_marks_are_met(
        {
            "noise.py": """
                from jax.random import key, normal, randint

                def batch(seed, data):
                    return data[randint(seed, (8,), 0, len(data))]

                def evaluate(data, batches):
                    total = 0
                    for _ in range(batches):
                        total += batch(key(0), data).sum()  # expect: JIT601
                    return total

                def show(model, steps):
                    for step in range(steps):
                        print(model(normal(key(0)), step))

                def compare(sizes):
                    total = 0
                    for size in sizes:
                        total += normal(key(0), (size,)).sum()
                    return total
            """
        }
    )


def test_fixed_keys_for_validation_carry_nothing_from_epoch_to_epoch():
    assert_marks_are_met(
        {
            "noise.py": """
                from jax.random import fold_in, normal

                def train(seed, epochs, batches, best):
                    for epoch in range(epochs):
                        total = 0
                        for index in range(batches):
                            total += normal(fold_in(seed, index))
                        best = min(best, total)
            """
        }
    )


def test_a_key_goes_into_a_distribution_of_unknown_kind():
    assert_marks_are_met(
        {
            "policy.py": """
                import jax

                def targets(key, network, table, seed):
                    key, own = jax.random.split(key)
                    first = network(0).sample(seed=own)
                    second = network(1).sample(seed=own)  # expect: JIT601
                    return first, second, table.sample(seed=seed), table.sample(seed=seed)
            """
        }
    )


def test_one_helper_may_get_a_key_twice_and_a_split_may_be_in_vain():
    assert_marks_are_met(
        {
            "noise.py": """
                from jax.random import normal, split

                def increment(key, x):
                    return x * normal(key)

                def heun(key, x):
                    first = increment(key, x)
                    return x + (first + increment(key, x + first)) / 2

                def split_in_vain(key):
                    keys = split(key, 3)
                    keys = split(key, 3)
                    return [normal(each) for each in keys]

                def trials(key, found):
                    for trial in range(100):
                        for scale in [0.1, 1.0]:
                            found.append(scale * normal(key))  # expect: JIT601
            """
        }
    )


def test_one_helper_gets_one_key_for_two_steps_of_one_job():
    source = """
        import time
        import jax

        def dropout(key, x):
            return x * jax.random.bernoulli(key, 0.5, x.shape)

        def layer(key, inputs, outputs):
            return jax.random.normal(key, (inputs, outputs))

        def chained(key, x, w):
            hidden = dropout(key, x @ w)
            return dropout(key, hidden @ w)  # expect: JIT601

        def looks_ahead(key, w):
            slope = dropout(key, w)
            nearby = w + 0.05 * slope
            return w - dropout(key, nearby)

        def stacked(key):
            first = layer(key, 784, 256)
            return first, layer(key, 256, 10)  # expect: JIT601

        def compared(key, x):
            return dropout(key, x), dropout(key, 2 * x)

        def two_widths(key):
            return layer(key, 784, 256), layer(key, 784, 512)

        def warmed_up(key, x):
            x = dropout(key, x)
            start = time.time()
            return dropout(key, x).block_until_ready(), time.time() - start
    """
    assert_marks_are_met({"net.py": source})


def test_a_key_that_a_state_or_a_sampler_never_advances():
    source = """
        import blackjax, jax, optax
        from flax.training.train_state import TrainState

        class State(TrainState):
            key: jax.Array

        @jax.jit
        def step(state):
            noise = jax.random.normal(state.key)  # expect: JIT601
            return state.replace(params=state.params + noise)

        @jax.jit
        def sound_step(state):
            key, part = jax.random.split(state.key)
            return state.replace(params=state.params + jax.random.normal(part), key=key)

        def train(params):
            first, second = jax.random.split(jax.random.key(0))
            one = State.create(apply_fn=None, params=params, tx=optax.sgd(0.1), key=first)
            other = State.create(apply_fn=None, params=params, tx=optax.sgd(0.1), key=second)
            for _ in range(100):
                one, other = step(one), sound_step(other)

        def sample(density, state, key):
            kernel = blackjax.mala(density, 0.1)
            for _ in range(100):
                state, info = kernel.step(key, state)  # expect: JIT601

        def sample_under_jit(density, state, key):
            step = jax.jit(blackjax.nuts(density, 0.1, state.mass).step)
            for _ in range(100):
                state, info = step(key, state)  # expect: JIT601

        class Agent:
            def __init__(self):
                self.key = jax.random.key(0)

            def act(self):
                key, part = jax.random.split(self.key)  # expect: JIT601
                return jax.random.uniform(part)

        agent = Agent()
        for _ in range(100):
            print(agent.act())
    """
    assert_marks_are_met({"train.py": source})


def test_a_key_that_methods_advance_is_one_key_until_they_do():
    source = """
        from jax.random import normal, split, uniform

        class Agent:
            def __init__(self, key):
                self.key = key

            def advance(self):
                self.key, _ = split(self.key)

            def twice(self):
                return normal(self.key) + uniform(self.key)  # expect: JIT601

            def walk(self, x):
                for _ in range(100):
                    x = x + normal(self.key)  # expect: JIT601
                return x

            def forgets(self):
                key, part = split(self.key)  # expect: JIT601
                return normal(part)

            def catches_up(self):
                key, part = split(self.key)
                self.key = part

            def with_care(self, elsewhere):
                first = normal(self.key)
                self.advance()
                second = normal(self.key)
                elsewhere(self)
                third = normal(self.key)
                elsewhere(self.advance)
                return first + second + third + normal(self.key)
    """
    assert_marks_are_met({"agent.py": source})


def test_what_shows_that_a_helper_should_have_got_another_key():
    source = """
        import jax
        from jax.random import normal, randint, split

        def jitter(key, x, scale=1):
            return x + scale * normal(key)

        def views(key, x):
            first, second = split(key)
            return jitter(first, x), jitter(first, x)  # expect: JIT601

        def stages(key, x):
            for scale in [1.0, 0.1]:
                x = jitter(key, x, scale)  # expect: JIT601
            return x

        def along_one_direction(key, x, size):
            below = jitter(key, x, -size)
            return jitter(key, x, size * below)

        def crop_alike(key, example):
            return jax.tree.map(lambda a: a[randint(key, (), 0, 4)], example)

        def fixed_features(x):
            return x @ normal(jax.random.key(0), (3, 3))

        def walk(x, steps):
            for _ in range(steps):
                x = fixed_features(x)
            return x

        def rollout():
            return normal(jax.random.key(0))

        def benchmark(steps):
            for _ in range(steps):
                result = rollout()
                result = jax.device_get(result)
    """
    assert_marks_are_met({"noise.py": source})


def test_a_key_is_followed_into_another_file_on_each_pass():
    assert_marks_are_met(
        {
            "losses.py": """
                import jax

                def generate(key):
                    return jax.random.normal(key)

                def loss(d, key):
                    return d * generate(key)
            """,
            "train.py": """
                import jax
                from losses import loss

                @jax.jit
                def step(d, key):
                    for _ in range(3):
                        d = d - loss(d, key)  # expect: JIT601
                    return d

                def main(d, steps):
                    for i in range(steps):
                        d = step(d, jax.random.key(i))
            """,
        }
    )


UNSEEN_USES = {
    "jax.grad(lambda p: other.apply_fn(p, rngs={'dropout': key}))(state)": "proven",
    "jax.grad(lambda p: other.apply(p, key))(state)": "proven",
    "jax.grad(lambda p: other(p, key=key))(state)": "proven",
    "other.step(key, state)": "proven",
    "state + other.sample(key)": "proven",
    "state.apply_fn(state, rngs={'dropout': key})": "suspect",
    "other.apply(state, key)": "suspect",
    "other(state, key=key)": "suspect",
    "other.sample(key, size)": None,
    "other.step(size, state)": None,
    "other.save(key, state)": None,
    "other.apply(state, rngs=size)": None,
}


@pytest.mark.parametrize("call", UNSEEN_USES)
@pytest.mark.parametrize("folds", [False, True])
def test_code_out_of_sight_gets_one_key_on_every_pass(call, folds):
    source = f"""
        import jax

        def run(other, state, sizes):
            key = jax.random.key(0)
            for size in sizes:
                state = {call}
    """
    files = files_of({"run.py": source, "steps.py": "import jax\njax.random.fold_in" * folds})
    found = findings_in(files, "/project/run.py", certainty="suspect")
    expected = "suspect" if folds and "rngs" not in call else UNSEEN_USES[call]
    assert [each.certainty for each in found] == [expected] * bool(UNSEEN_USES[call])


def test_a_loop_steps_an_object_that_throws_its_next_key_away():
    source = """
        import jax

        class Walker:
            def __init__(self, key):
                self.key, self.position = key, 0.0

            def step(self):
                _, part = jax.random.split(self.key)  # expect: JIT601
                self.position += jax.random.normal(part)

        walker = Walker(jax.random.key(0))
        for _ in range(20):
            walker.step()
    """
    assert_marks_are_met({"walk.py": source})


def test_noise_from_one_seed_is_added_on_every_step():
    source = """
        import jax

        def walk(x, seed, steps, loss):
            total = 0
            for _ in range(steps):
                key = jax.random.key(seed)
                x = x + 0.1 * jax.random.normal(key, x.shape)  # expect: JIT601
            for step in range(steps):
                key = jax.random.key(seed)
                total += loss(step, jax.random.normal(key))
            return x, total
    """
    assert_marks_are_met({"walk.py": source})


SEEDING = """\
import jax, optax
from flax import nnx

def from_seed(x, seed):
    return x + jax.random.normal(jax.random.key(seed))

def from_its_own(x):
    return x + jax.random.normal(jax.random.key(0))

@nnx.jit
def train(model, optimizer, x, key):
    optimizer.update(model, model(x + jax.random.normal(key)))

@nnx.jit
def train_with_dropout(model, optimizer, x):
    optimizer.update(model, nnx.Dropout(0.5)(x, rngs=nnx.Rngs(dropout=0)))

def run(x, seed, config, batches):
    key, rngs = jax.random.key(1), nnx.Rngs(1)
    model = nnx.Linear(2, 2, rngs=rngs)
    optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)
    for step, batch in enumerate(batches):
        {}
"""
SEEDS = {
    "x = from_seed(x, seed)": "proven",
    "x = from_seed(x, seed + step)": None,
    "x = from_seed(x, batch.seed)": None,
    "seed += 1; x = from_seed(x, seed)": None,
    "config.seed = batch; x = from_seed(x, config.seed)": None,
    "print(from_seed(batch, seed))": None,
    "x = from_its_own(x)": "suspect",
    "key = jax.random.key(seed); found.append(x * jax.random.normal(key))": None,
    "rngs = nnx.Rngs(noise=key); x = jax.random.categorical(rngs.noise(), x)": "proven",
    "rngs = nnx.Rngs(0); x = rngs.bernoulli(x)": "proven",
    "rngs = nnx.Rngs(step); x = x + rngs.normal(x.shape) * rngs.normal(x.shape)": None,
    "x = x + rngs.normal(x.shape) * jax.random.normal(rngs())": None,
    "train(model, optimizer, batch, key)": "proven",
    "train(model, optimizer, batch, rngs())": None,
    "train(nnx.Linear(2, 2, rngs=rngs), optimizer, batch, jax.random.key(seed))": None,
    "train_with_dropout(model, optimizer, batch)": "proven",
    "model.eval(); train_with_dropout(model, optimizer, batch)": None,
}


@pytest.mark.parametrize("body", SEEDS)
def test_a_pass_that_seeds_its_own_keys(body):
    files = files_of({"m.py": SEEDING.format(body)})
    found = findings_in(files, f"{ROOT}/m.py", certainty="suspect")
    certainties = [each.certainty for each in found if each.code == "JIT601"]
    assert certainties == [SEEDS[body]] * bool(SEEDS[body])


def test_a_key_goes_out_of_sight_in_place_of_its_unused_part():
    source = """
        import jax

        def slip(proposal, key):
            first, second = jax.random.split(key)
            return proposal.draw(key), jax.random.uniform(second)  # expect: JIT601

        def every_part_is_used(proposal, log, key):
            first, second = jax.random.split(key)
            log.record(key)
            return proposal.draw(first), jax.random.uniform(second)
    """
    assert_marks_are_met({"a.py": source})


def test_layers_that_a_constructor_made_share_a_dropout_key():
    source = """
        import equinox as eqx

        class Net(eqx.Module):
            def __init__(self, layers):
                self.layers = layers
                self.dropouts = [eqx.nn.Dropout(p=0.5) for _ in layers]

            def __call__(self, h, *, key=None):
                for layer, drop in zip(self.layers, self.dropouts):
                    h = drop(layer(h), key=key)  # expect: JIT601
                return h
    """
    assert_marks_are_met({"a.py": source})


@pytest.mark.parametrize(
    ("first", "second", "severity"),
    [
        ("eqx.nn.Linear(2, 2, key=a)", "eqx.nn.Linear(2, 3, key=b)", "error"),
        ("eqx.nn.MLP(2, 2, 2, 1, key=a)", "eqx.nn.Linear(2, 3, key=b)", "warning"),
        ("jax.random.uniform(a)", "jax.random.permutation(b, 9)", "warning"),
    ],
)
def test_two_splits_are_an_error_only_if_the_draws_get_the_same_bits(first, second, severity):
    source = f"""
        import jax, equinox as eqx

        def build(key):
            a, _ = jax.random.split(key)
            b, _ = jax.random.split(key)
            return {first}, {second}
    """
    [found] = findings_in(files_of({"a.py": source}), f"{ROOT}/a.py")
    assert found.severity == severity


def test_nothing_is_drawn_in_the_arm_where_the_key_is_none():
    source = """
        import jax

        def rollout(x, key):
            return x if key is None else x + jax.random.normal(key)

        def plan(x, key):
            if key is None:
                return rollout(x, key) + jax.random.uniform(jax.random.key(0))
            return rollout(x, key) + jax.random.uniform(key)  # expect: JIT601

        def repeat(x, key):
            for _ in range(100):
                if key is not None:
                    x = x + 1
                else:
                    x = rollout(x, key)
            return x
    """
    assert_marks_are_met({"a.py": source})


def test_a_key_that_is_only_noted_down_is_not_consumed():
    source = """
        import jax

        def train(log, used, Result, key):
            first, spare = jax.random.split(key)
            log.info("%s", key)
            used.append(key)
            return Result(jax.random.uniform(first), seed=key)
    """
    assert_marks_are_met({"a.py": source})


def test_an_annotated_item_is_the_same_each_time():
    source = """
        import dataclasses, jax

        @dataclasses.dataclass
        class Agent:
            key: jax.Array

        def act(agents: dict[str, Agent]):
            first = jax.random.normal(agents["red"].key)
            return first, jax.random.normal(agents["red"].key)  # expect: JIT601
    """
    assert_marks_are_met({"a.py": source})


def test_two_functions_that_share_a_helper_are_a_suspect():
    source = """
        import jax
        def spread(key, x): return jax.random.gamma(key, x)
        def variances(key, x): return 1 / spread(key, x)
        def scales(key, x): return 2 * spread(key, x)
        def sweep(key, x):
            return variances(key, x), scales(key, x)
        def compare(key, x, y):
            return scales(key, x), scales(key, y)
    """
    files = files_of({"gibbs.py": source})
    found = findings_in(files, *files, certainty="suspect")
    assert [(each.span.start.row, each.certainty) for each in found] == [(7, "suspect")]


def test_one_key_for_a_table_of_weights_but_not_for_a_sweep_over_shapes():
    source = """
        import jax
        from elsewhere import measure
        SHAPES = {"encoder": (2, 2), "decoder": (2, 2)}

        def weights(key):
            params = {}
            for name, shape in SHAPES.items():
                params[name] = jax.random.normal(key, shape)  # expect: JIT601
            return params

        def sweep(key):
            for name, shape in SHAPES.items():
                measure(name, jax.random.normal(key, shape))
    """
    assert_marks_are_met({"net.py": source})


STORED_BACK = """
    import jax

    @jax.jit
    def _update(params, key):
        next_key, noise_key = jax.random.split(key)
        return params + jax.random.normal(noise_key), {}

    class Agent:
        def update(self):
            {}
"""
STEP = "self.params, self.key = _update(self.params, self.key)"
SEED = "\n        def seed(self, n): self.key = jax.random.key(n)"


@pytest.mark.parametrize(
    ("returned", "body"),
    [
        ("key", f"{STEP}  # expect: JIT601"),
        ("next_key", STEP),
        ("key", f"{STEP}\n        def tick(self): self.key = jax.random.split(self.key)[0]"),
        ("key", f"{STEP}  # expect: JIT601\n    agent = Agent()\n    while True: agent.update()"),
        ("key", f"{STEP}  # expect: JIT601{SEED}"),
        ("key", f"self.seed(int(self.params)); {STEP}{SEED}"),
        ("key", f"{STEP}{SEED}\n    a = Agent()\n    for n in range(99): a.seed(n); a.update()"),
        ("key", f"{STEP}; self.key = jax.random.fold_in(self.key, 1)"),
        ("next_key", "old = self.key; self.params, _ = _update(0.0, old); self.key = old"),
    ],
)
def test_a_method_may_store_back_the_key_that_it_has_used_up(returned, body):
    assert_marks_are_met({"agent.py": STORED_BACK.format(returned, body)})


@pytest.mark.parametrize(
    ("key", "parts", "certainty"),
    [
        ("jax.random.key(0)", "normal(a) + normal(b)", "suspect"),
        ("jax.random.key(0)", "normal(a)", "proven"),
        ("given", "normal(a) + normal(b)", "proven"),
    ],
)
def test_a_draw_beside_a_split_needs_a_slip_or_a_key_from_outside(key, parts, certainty):
    source = f"""
        import jax
        from jax.random import normal, split
        def simulate(given):
            key = {key}
            a, b = split(key)
            return {parts} + normal(key)
    """
    files = files_of({"a.py": source})
    found = findings_in(files, *files, certainty="suspect")
    assert [(each.code, each.certainty) for each in found] == [("JIT601", certainty)]


def test_a_sampler_that_splits_its_key_gets_the_parts_of_another_split():
    source = """
        from jax.random import key, normal, permutation, split
        def shuffled():
            seed = key(0)
            a, b = split(seed)
            return normal(a) + normal(b), permutation(seed, 9)  # expect: JIT601
    """
    assert_marks_are_met({"a.py": source})


@pytest.mark.parametrize(("spare", "certainty"), [("subkey", "proven"), ("_", "suspect")])
def test_drawing_from_the_carried_key_is_a_slip_if_its_sibling_is_idle(spare, certainty):
    source = f"""
        import jax
        @jax.jit
        def walk(key):
            def step(key, _):
                key, {spare} = jax.random.split(key)
                return key, jax.random.normal(key)
            return jax.lax.scan(step, key, length=9)
    """
    files = files_of({"a.py": source})
    found = findings_in(files, *files, certainty="suspect")
    assert [(each.code, each.certainty) for each in found] == [("JIT601", certainty)]
