"""What becomes of two draws or splits from one key decides how sure JIT601 is."""

import textwrap

import pytest

from tests.analysis.linting import ROOT, findings_in

START = """\
import jax
from elsewhere import show

def run(key, buffer):
    a = jax.random.normal(key, (3,))
    b = jax.random.uniform(key, (3,))
"""

ENDINGS = {
    "each is shown": ("show(a)\nshow(b)", "suspect"),
    "one is shown, and the other is returned": ("show(a * 2)\nreturn b", "suspect"),
    "they are shown together": ("show(a, b)", "proven"),
    "they meet later": ("c = a * 2\nshow(c)\nshow(b + c)", "proven"),
    "they meet in a closure": ("show(a)\nshow(lambda: a + b)", "proven"),
    "one picks where the other goes": ("c = {}\nc[show(a)] = b", "proven"),
    "one decides a branch": ("if show(a):\n    return b", "proven"),
    "both are kept": ("buffer.a = show(a)\nbuffer.b = show(b)", "proven"),
    "both go to a caller's object": ("buffer.put(a)\nbuffer.put(b)", "proven"),
    "both are yielded": ("yield show(a)\nyield show(b)", "proven"),
    "they are only printed": ("print(a)\nprint(b)", "proven"),
    "nothing is done with them yet": ("pass", "proven"),
}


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

def run(key):
"""

SPLITS = {
    "the same part is drawn from": ("return draw_first(key), also_draw_first(key)", "proven"),
    "the same part of a part is": ("return go_deeper(key), also_go_deeper(key)", "proven"),
    "one draws from every part": ("return draw_second(key), draw_rows(key)", "proven"),
    "different parts are drawn from": ("return draw_first(key), draw_second(key)", "suspect"),
    "the parts of one go out of sight": ("return draw_first(key), hand_on(key)", "suspect"),
    "a key that was split off for it is idle": (
        "key, spare = jax.random.split(key)\nreturn draw_first(key), hand_on(key)",
        "proven",
    ),
    "the caller's key is split, and handed on too": (
        "return show(jax.random.split(key)), hand_on(key)",
        "proven",
    ),
    "the same, with a seed of its own": (
        "key = jax.random.key(0)\nreturn show(jax.random.split(key)), hand_on(key)",
        "suspect",
    ),
    "that key has a use": (
        "key, spare = jax.random.split(key)\nreturn draw_first(key), hand_on(key), spare",
        "suspect",
    ),
}


def reuse_in(start, body):
    filename, text = f"{ROOT}/program.py", start + textwrap.indent(body, "    ") + "\n"
    (finding,) = findings_in({filename: text}, filename, certainty="suspect")
    assert finding.code == "JIT601"
    return finding


def notes_of(name):
    related = reuse_in(HELPERS, SPLITS[name][0]).related
    return {(each.span.start.row, each.message) for each in related}


@pytest.mark.parametrize("name", ENDINGS)
def test_the_uses_of_the_draws_set_the_certainty(name):
    ending, expected = ENDINGS[name]
    assert reuse_in(START, ending).certainty == expected


@pytest.mark.parametrize("name", SPLITS)
def test_the_uses_of_the_parts_set_the_certainty(name):
    body, expected = SPLITS[name]
    assert reuse_in(HELPERS, body).certainty == expected


def test_the_draws_that_collide_are_shown():
    expected = {(6, "a part is drawn from here"), (10, "and the same one here")}
    assert expected <= notes_of("the same part of a part is")


def test_the_idle_key_is_shown():
    expected = 31, "`spare` is split off here, and never used"
    assert expected in notes_of("a key that was split off for it is idle")
