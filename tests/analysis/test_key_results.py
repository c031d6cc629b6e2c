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
