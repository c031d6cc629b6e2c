"""What people mean by the names that they choose. A name can only ever make jaxlint quieter,
except that `main` and tests are taken to run outside any trace."""

import re

_RUNS_ONCE = re.compile(
    r"_*(main|train|fit|run|post_init)_*$"
    r"|_*(init|setup|setUp|build|create|make|load|restore|test|bench|profile|demo|example)"
    r"|.*_(init|main|test|benchmark)$"
)

PARTS_OF_A_MODEL = re.compile(r"layer|block|level|stage|depth|head|\b(n?dims?|axes)\b", re.I)
"""A loop over these is short."""
ASKS_ABOUT_TRACING = re.compile(r"trac(er|ed|ing)|concrete|jit(?!ter)|eager|compil|disable", re.I)
"""A condition with these words may keep tracers from the code that follows it."""
OBSERVES_TRACING = re.compile(r"trac(e|ing)|compil|jit(?!ter)", re.I)
"""A message, timer or counter with these words is meant to run only while tracing."""


def is_test(name: str) -> bool:
    return name.startswith("test")


def is_entry_point(name: str) -> bool:
    """Whether nothing calls this function but a person or a test runner."""
    return name.lstrip("_") == "main" or is_test(name)


def runs_once(name: str) -> bool:
    return bool(_RUNS_ONCE.match(name))


def is_initialiser(name: str) -> bool:
    return any(word.startswith("init") for word in name.split("_"))
