"""The file being fixed, and how to write a name in it without a collision."""

import builtins
import keyword
from functools import cached_property
from itertools import chain, count, takewhile

import libcst as cst

from jaxlint.findings import Edit, Position
from jaxlint.fixes.scopes import Scopes, Variable
from jaxlint.fixes.tree import Tree

_USUAL_ALIASES = {"jax.numpy": "jnp"}
_LOADED_BY = {"jax.debug": "jax", "jax.numpy.fft": "jax.numpy", "jax.numpy.linalg": "jax.numpy"}


class File(Tree):
    def __init__(self, filename: str, content: str) -> None:
        super().__init__(filename, content)
        self._claimed: dict[str, object] = {}

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self)

    def is_free(self, name: str, moving: Variable | None = None) -> bool:
        """Whether the file has no use for `name`, but for a variable that takes the name along."""
        own = self.scopes.mentions(moving) if moving else []
        is_reserved = keyword.iskeyword(name) or hasattr(builtins, name)
        return not is_reserved and all(each in own for each in self.scopes.occurrences(name))

    def claim(self, wish: str, purpose: object, moving: Variable | None = None) -> str:
        """A name like `wish` that neither the file nor another fix uses for anything else."""
        names = chain([wish], (f"{wish}_{number}" for number in count(2)))
        return next(
            name
            for name in names
            if self.is_free(name, moving) and self._claimed.setdefault(name, purpose) == purpose
        )

    def spell(self, dotted: str, place: cst.CSTNode) -> tuple[str, list[Edit]]:
        """How to write `dotted` at `place`, and the edit that imports it if nothing does."""
        module = dotted.rpartition(".")[0]
        module = _LOADED_BY.get(module, module)
        attribute = dotted.removeprefix(f"{module}.")
        spellings = [
            (len(origin), name + dotted.removeprefix(origin))
            for name, origin in self._imports_seen_from(place)
            if dotted == origin or dotted.startswith(f"{origin}.")
        ]
        # `import jax` does not load `jax.scipy.special`, and nobody writes `jax.numpy.sin`.
        if usable := [spelling for spelling in spellings if spelling[0] >= len(module)]:
            return max(usable)[1], []

        if module == "functools":
            name = self.claim(attribute, dotted)
            return name, [self._add_import(f"from {module} import {attribute}", name, place)]
        package, _, leaf = module.rpartition(".")
        name = self.claim(_USUAL_ALIASES.get(module, leaf), module)
        plain = module in _USUAL_ALIASES or not package
        statement = f"import {module}" if plain else f"from {package} import {leaf}"
        return f"{name}.{attribute}", [self._add_import(statement, name, place)]

    def _imports_seen_from(self, place: cst.CSTNode) -> list[tuple[str, str]]:
        """Local names and their origins, for the imports that have surely run before `place`."""
        names = {
            alias.evaluated_alias or alias.evaluated_name.partition(".")[0]
            for alias in self._import_aliases
            if self.start(alias) < self.start(place)
            and self.within(place, self.parent(self.statement_of(alias)))
            and isinstance(self.statement_of(alias), cst.SimpleStatementLine)
        }
        origins = ((name, self.scopes.imported(self.scopes.lookup(name, place))) for name in names)
        return [(name, origin) for name, origin in origins if origin]

    @cached_property
    def _import_aliases(self) -> list[cst.ImportAlias]:
        return [node for node in self.nodes if isinstance(node, cst.ImportAlias)]

    def _add_import(self, statement: str, name: str, place: cst.CSTNode) -> Edit:
        """Join the file's first run of imports: the standard library at its top, JAX at its end."""
        if statement.rpartition(" ")[2] != name:
            statement += f" as {name}"
        body = list(self.module.body)
        earlier = body[: body.index(self.top_statement_of(place))]  # type: ignore[arg-type]
        first = next((i for i, line in enumerate(earlier) if _is_import(line)), len(earlier))
        imports = list(takewhile(_is_import, earlier[first:]))
        ordinary = [line for line in imports if not _is_future_import(line)]
        if ordinary and statement.startswith("from functools"):
            return self.insert(Position(self.first_row(ordinary[0]), 1), f"{statement}\n")
        if imports:
            return self.insert(self.text.end_of_line(self.end(imports[-1]).row), f"\n{statement}")
        opening = body[0 if self.module.get_docstring() is None else 1]
        return self.insert(Position(self.first_row(opening), 1), f"{statement}\n")


def _is_import(line: cst.CSTNode) -> bool:
    return isinstance(line, cst.SimpleStatementLine) and all(
        isinstance(part, cst.Import | cst.ImportFrom) for part in line.body
    )


def _is_future_import(line: cst.CSTNode) -> bool:
    match line:
        case cst.SimpleStatementLine(body=[cst.ImportFrom(module=cst.Name("__future__")), *_]):
            return True
    return False
