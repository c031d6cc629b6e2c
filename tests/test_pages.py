"""The rules' pages are true: every example is linted, and run under JAX."""

import contextlib
import io
import re
import sys
from pathlib import Path

import jax
import pytest

from jaxlint.catalog import ONLY_AT_RUN_TIME, RULES
from tests.facts.compiles import operations, recorded_compiles
from tests.verify.forcing import embeds_constants

ROOT = Path(__file__).parent.parent
HEADINGS = [
    "What it flags",
    "Why",
    "Bad example",
    "Good example",
    "Measured cost",
    "When it stays quiet",
]

each_rule = pytest.mark.parametrize("code", RULES)
each_example = pytest.mark.parametrize("kind", ["bad", "good"])


def page_name(code):
    return f"{code}-{RULES[code].name}.md"


def page(code):
    return (ROOT / "rules" / page_name(code)).read_text(encoding="utf-8")


def sections(code):
    _, *parts = re.split(r"^## (.*)\n", page(code), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def example(code, kind):
    section = sections(code)[f"{kind.title()} example"]
    (source,) = re.findall(r"```python\n(.*?)```", section, re.DOTALL)
    return source


class Run:
    """What an example does, in the words that a page may use."""

    def __init__(self, source):
        self.names, self.error, output = {"__name__": "__main__"}, None, io.StringIO()
        with recorded_compiles() as self.compiles, contextlib.redirect_stdout(output):
            try:
                exec(source, self.names)
            except Exception as error:
                self.error = error
            jax.effects_barrier()
        self.lines = output.getvalue().splitlines()

    def restate(self, claim):
        """The truth about whatever `claim` speaks of."""
        match claim.split():
            case ["raises", _]:
                return f"raises `{type(self.error).__name__}`"
            case ["compiles", *_]:
                count = len(self.compiles)
                return "compiles once" if count == 1 else f"compiles {count} times"
            case ["prints", _, "line" | "lines" as unit]:
                return f"prints {len(self.lines)} {unit}"
            case ["prints", *_]:
                return "prints " + ", ".join(f"`{line}`" for line in self.lines)
            case ["records", _, "operations", "for", call]:
                program = jax.make_jaxpr(lambda: eval(call.strip("`"), self.names))()
                return f"records {operations(program.jaxpr)} operations for {call}"
        raise AssertionError(f"no way to check the claim {claim!r}")


def test_there_is_one_page_for_each_rule():
    assert {path.name for path in (ROOT / "rules").iterdir()} == set(map(page_name, RULES))


@each_rule
def test_a_page_has_the_usual_form_and_fits_a_terminal(code):
    rule, text = RULES[code], page(code)
    assert text.startswith(f"# {code} {rule.name}\n\n{rule.summary} ({rule.severity}).\n")
    assert list(sections(code)) == HEADINGS
    assert max(map(len, text.splitlines())) <= 80
    assert set(re.findall(r"JIT\d+", text)) <= RULES.keys()


def test_the_table_of_rules_follows_the_catalog():
    lines = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("| [")] == [
        f"| [{code}](../rules/{page_name(code)}) | {name} | {severity} | {summary} |"
        for code, name, severity, summary in RULES.values()
    ]


@each_rule
@each_example
def test_an_example_costs_what_its_page_says(code, kind):
    cost = sections(code)["Measured cost"]
    (sentence,) = re.findall(rf"^- The {kind} example (.*)\.$", cost, re.MULTILINE)
    if "compiles" in sentence:
        Run(example(code, kind))  # Single operations compile once in a process: leave them out.
    else:
        jax.clear_caches()  # An operation that has run before may raise another kind of error.
    run = Run(example(code, kind))
    if run.error and "raises" not in sentence:
        raise run.error
    assert " and ".join(map(run.restate, sentence.split(" and "))) == sentence


def test_each_bad_example_gives_its_own_code_and_no_good_one_gives_any(jaxlint, write):
    write({f"{kind}_{code}.py": example(code, kind) for code in RULES for kind in ("bad", "good")})
    found = [(Path(each["filename"]).stem, each["code"]) for each in jaxlint.json(".")]
    assert sorted(found) == [
        (f"bad_{code}", code) for code in RULES if code not in ONLY_AT_RUN_TIME
    ]


def test_the_run_time_rules_are_found_by_watching(jaxlint, write):
    names = {f"{k}_{code}": example(code, k) for code in ONLY_AT_RUN_TIME for k in ("bad", "good")}
    write({f"{name}.py": source for name, source in names.items()})
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    embedding = {"JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS": "0"}
    findings = jaxlint.json("verify", "--", *command, env=embedding)
    found = [(Path(each["filename"]).stem, each["code"]) for each in findings]
    codes = [code for code in sorted(ONLY_AT_RUN_TIME) if code != "JIT903" or embeds_constants()]
    assert found == [(f"bad_{code}", code) for code in codes]
