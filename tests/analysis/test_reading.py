"""A check parses only the files that can change its answer, which keeps large projects quick."""

import pytest

from jaxlint.analysis.index import project as indexing
from jaxlint.config import Configs
from jaxlint.engine.workspace import Workspace
from jaxlint.source.areas import Area, Search
from tests.analysis.linting import ROOT, case_files, files_of, findings_in, project_of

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


LAYOUTS = [
    "def f(x): return g(x)",
    "class A:\n\t@d\n\tasync def f(self):\n\t\tawait g('''\n a''', é(1))\n\th = lambda: g()\n",
    "if a:\n  \f def f():\n   g()\n \fdef h():\n  g()\n",
    "def f():\n    g() \\\n\nh()\n",
    "def f[T](x: T):\n    def inner[U]():\n        nonlocal x\n        g(x)\n",
    "def f():\n    g(t'{1}', h())\n",
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_a_function_that_is_parsed_again_has_the_same_facts(text):
    def calls(frees_the_tree):
        file = project_of({"/a.py": text}).file("/a.py")
        if frees_the_tree:
            file.free_the_tree()
        return [(b.name, site.extent) for b in file.module.inward() for site in b.body.calls]

    assert calls(frees_the_tree=True) == calls(frees_the_tree=False) != []


def test_findings_do_not_depend_on_which_trees_are_kept(monkeypatch):
    files = {name: text for name, text in case_files().items() if "/projects/" in name}

    def findings():
        project = project_of(files)
        return [each for name in files for each in findings_in(files, name, project)]

    usual = findings()
    monkeypatch.setattr(indexing, "_MOST_TREES_KEPT", 0)
    assert findings() == usual != []


def test_the_thousandth_search_finds_what_the_first_does(tmp_path):
    texts = {"a.py": "x.größe = 1", "b.py": "größen, _größe", "c.py": "# my-größe\n", "d.py": ""}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    workspace, area = Workspace(Configs()), Area(str(tmp_path), None)

    def found(word):
        return [name[-4:] for name in workspace.search(Search(area, word))]

    for _ in range(500):
        assert (found("größe"), found("my-größe")) == (["a.py", "c.py"], ["c.py"])
    (tmp_path / "d.py").write_text("größe", encoding="utf-8")
    workspace.forget(str(tmp_path / "d.py"))
    assert found("größe") == ["a.py", "c.py", "d.py"]
