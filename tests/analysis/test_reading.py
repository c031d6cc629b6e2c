"""A check parses only the files that can change its answer, which keeps large projects quick."""

import pytest

from jaxlint.analysis.index import project as indexing
from tests.analysis.linting import ROOT, files_of, findings_in

SCALE = """
    import jax

    def scale(x, k):
        return jax.jit(lambda v: v * k)(x)
"""
DRAW = """
    import jax

    def draw(settings):
        for _ in range(100):
            print(jax.random.normal(jax.random.key(settings.seed)))
"""


@pytest.fixture
def parsed_for(monkeypatch):
    def check(name, sources):
        files, texts, parse = files_of(sources), [], indexing.parse
        monkeypatch.setattr(indexing, "parse", lambda text: texts.append(text) or parse(text))
        findings_in(files, f"{ROOT}/{name}")
        return {each for each in sources if files[f"{ROOT}/{each}"] in texts}

    return check


@pytest.mark.parametrize(("module", "is_read"), [("core", True), ("units", False)])
def test_users_are_not_sought_for_a_module_that_no_file_names(parsed_for, module, is_read):
    sources = {"core.py": SCALE, "run.py": f"from {module} import scale\nscale(1.0, 2)\n"}
    assert ("run.py" in parsed_for("core.py", sources)) == is_read


def test_the_search_for_a_seeds_setters_ends_at_the_first(parsed_for):
    setters = {f"set_{n}.py": f"def reseed(run):\n    run.seed = {n}\n" for n in range(5)}
    assert parsed_for("draw.py", {"draw.py": DRAW, **setters}) == {"draw.py", "set_0.py"}
