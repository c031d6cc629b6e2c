"""The file being fixed: where its nodes are, and how to write a name in it without a collision."""

from __future__ import annotations

import ast
import keyword
import sys
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, count, takewhile

from jaxlint.analysis.index.project import SourceFile
from jaxlint.findings import Span
from jaxlint.fixes.code.meanings import import_of
from jaxlint.fixes.code.program import Def, Program, Variable, name_in
from jaxlint.fixes.code.text import Change, NoFix, Text, insert
from jaxlint.knowledge.python import BUILTINS

_USUAL_ALIASES = {"jax.numpy": "jnp", "equinox": "eqx"}
_LOADED_BY = {"jax.debug": "jax", "jax.numpy.fft": "jax.numpy", "jax.numpy.linalg": "jax.numpy"}
_OLD_F_STRINGS = sys.version_info < (3, 12)


class File:
    def __init__(self, program: Program, source: SourceFile, may_guess: bool = False) -> None:
        self.program = program
        self.filename = source.filename
        self.module = program.module(source)
        self.text = Text(source.text)
        self.may_guess = may_guess
        """Whether a fix may guess at types and at far-off state, as a run is going to test it."""
        self._claimed: dict[tuple[str, ast.AST], Hashable] = {}

    def node_at(self, span: Span) -> ast.AST:
        """The expression or statement that a remedy names. A `def` is named by its name."""
        text = self.text
        wanted = text.offset(span.start), text.offset(span.end)
        for node in self._by_row.get(span.start.row, ()):
            if wanted in self._readings(node):
                return node
        raise NoFix("there is no such node")

    def _readings(self, node: ast.AST) -> Iterator[tuple[int, int]]:
        text = self.text
        start, end = self.name_bounds(node) if isinstance(node, Def) else text.bounds(node)
        yield start, end
        if isinstance(node, ast.Tuple | ast.GeneratorExp):  # libcst leaves their parentheses out.
            inner = text.token_before(end - 1)
            yield text.token_after(start + 1), inner + 1
            yield text.token_after(start + 1), text.token_before(inner) + 1

    @cached_property
    def _by_row(self) -> dict[int, list[ast.AST]]:
        rows: dict[int, list[ast.AST]] = {}
        for node in reversed(list(ast.walk(self.module))):  # An expression before its statement.
            if isinstance(node, ast.expr | ast.stmt):
                rows.setdefault(node.lineno, []).append(node)
                if isinstance(node, ast.Tuple) and node.elts and node.elts[0].lineno > node.lineno:
                    rows.setdefault(node.elts[0].lineno, []).append(node)
        return rows

    def name_bounds(self, mention: ast.AST) -> tuple[int, int]:
        text = self.text
        if not isinstance(mention, Def):
            return text.bounds(mention)
        start = text.token_after(text.masked.index("def", text.start(mention)) + len("def"))
        return start, start + len(mention.name)

    def bounds(self, node: ast.AST) -> tuple[int, int]:
        """Where a node starts and ends. Raises `NoFix` where CPython may be wrong."""
        start, end = self.text.bounds(node)
        if _OLD_F_STRINGS and ast.JoinedStr in map(type, self.program.lineage(node)):
            try:
                written = ast.parse(f"({self.text.part(start, end)})", mode="eval").body
            except SyntaxError:
                raise NoFix("its place in the f-string is not known") from None
            if ast.dump(written) != ast.dump(node):
                raise NoFix("its place in the f-string is not known")
        return start, end

    def outer_bounds(self, node: ast.AST) -> tuple[int, int]:
        """The same, with the parentheses that group it."""
        text, parent = self.text, self.program.parent(node)
        start, end = self.bounds(node)
        limit = text.end(parent) - 1 if isinstance(parent, ast.Call) else len(text.content)
        while True:
            before, after = text.token_before(start), text.token_after(end)
            if text.code_at(before) + text.code_at(after) != "()" or after >= limit:
                return start, end
            start, end = before, after + 1

    def is_bare(self, node: ast.expr) -> bool:
        """Whether it would need parentheses as one argument among others."""
        text, parent = self.text, self.program.parent(node)
        if isinstance(node, ast.GeneratorExp):  # Alone in a call, it shares the call's.
            return isinstance(parent, ast.Call) and text.end(parent) == text.end(node)
        if isinstance(node, ast.Tuple) and node.elts:
            return self.outer_bounds(node.elts[0])[0] == text.start(node)
        is_loose = isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom)
        return is_loose and self.outer_bounds(node) == text.bounds(node)

    def code(self, node: ast.AST, changes: Iterable[Change] = ()) -> str:
        """The node as the user wrote it, without the parentheses that group it."""
        return self.text.part(*self.bounds(node), changes)

    def replace(self, node: ast.AST, content: str) -> Change:
        return Change(*self.bounds(node), content)

    def has_comments(self, node: ast.AST) -> bool:
        return self.text.has_comments(*self.text.bounds(node))

    def check_legible(self, root: ast.AST) -> None:
        """Syntax that is newer than this Python is blanked out of the tree, with its names."""
        for node in ast.walk(root):
            if isinstance(node, ast.Tuple) and not node.elts and self.code(node)[:1] != "(":
                raise NoFix("it holds syntax that this Python cannot read")

    def first_row(self, statement: ast.stmt) -> int:
        """The row on which a statement begins, with the comments that touch it from above."""
        text, row = self.text, statement.lineno
        for decorator in getattr(statement, "decorator_list", ())[:1]:
            row = text.row_at(text.masked.rindex("@", 0, text.start(decorator)))
        top = row
        while text.is_comment(row - 1) and text.indentation(row - 1) == text.indentation(top):
            row -= 1
        return top if row == 1 else row  # A file's first comments are its own.

    def last_row(self, statement: ast.stmt) -> int:
        """The row on which it ends, with the comments that close its blocks."""
        text, row = self.text, statement.end_lineno or statement.lineno
        depth = len(text.indentation(statement.lineno))
        while text.is_comment(row + 1) and len(text.indentation(row + 1)) > depth:
            row += 1
        return row

    def has_own_rows(self, statement: ast.stmt) -> bool:
        text = self.text
        start, end = text.bounds(statement)
        before = text.masked[text.start_of_row(statement.lineno) : start]
        after = text.masked[end : text.end_of_row(text.row_at(end))]
        return not before.strip() and not after.strip(" \t#")

    @cached_property
    def indent_step(self) -> str:
        suites = (node for node in self.module.body if isinstance(getattr(node, "body", 0), list))
        steps = (self.text.indentation(vars(node)["body"][0].lineno) for node in suites)
        return next(filter(None, steps), "    ")

    @cached_property
    def quote(self) -> str:
        sample = self.text.content.replace('"""', "")
        return "'" if sample.count("'") > sample.count('"') else '"'

    def is_free(self, name: str, scope: ast.AST, own: Variable | None = None) -> bool:
        """Whether a new variable of a scope may have this name. `own` takes the name along."""
        if keyword.iskeyword(name) or name in BUILTINS:
            return False
        program = self.program
        others = (m for m in program.occurrences(name, scope) if program.variable(m) != own)
        return not any(program.within(mention, scope) for mention in others)

    def claim(
        self, wishes: list[str], scope: ast.AST, purpose: Hashable, own: Variable | None = None
    ) -> str:
        """The first of `wishes`, or a numbered one, that no variable and no other fix uses."""
        functions = [each for each in self.program.lineage(scope) if isinstance(each, Def)]
        for name in chain(wishes, (f"{wishes[-1]}_{number}" for number in count(2))):
            key = name, functions[-1] if functions else self.module
            if self._claimed.get(key, purpose) == purpose and self.is_free(name, scope, own):
                self._claimed[key] = purpose
                return name
        raise AssertionError

    def spell(self, dotted: str, place: ast.AST) -> tuple[str, list[Change]]:
        """How to write `dotted` at `place`, and the change that imports it if nothing does."""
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
            name = self.claim([attribute], self.module, dotted)
            return name, [self._add_import(f"from {module} import {attribute}", name, place)]
        package, _, leaf = module.rpartition(".")
        name = self.claim([_USUAL_ALIASES.get(module, leaf)], self.module, module)
        is_plain = module in _USUAL_ALIASES or not package
        statement = f"import {module}" if is_plain else f"from {package} import {leaf}"
        return f"{name}.{attribute}", [self._add_import(statement, name, place)]

    def _imports_seen_from(self, place: ast.AST) -> Iterator[tuple[str, str]]:
        """Local names and their origins, for the imports that have surely run before `place`."""
        program, text = self.program, self.text
        for statement in self.import_statements:
            suite = program.siblings(statement)
            is_before = text.start(statement) < text.start(place) <= text.end(suite[-1])
            for name in filter(None, map(name_in, statement.names)) if is_before else ():
                item = import_of(program, program.lookup(name, program.scope_of(place)))
                if item and not item.level:
                    yield name, f"{item.module}.{item.member}" if item.member else item.module

    @cached_property
    def import_statements(self) -> list[ast.Import | ast.ImportFrom]:
        nodes = chain.from_iterable(self._by_row.values())
        return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]

    def _add_import(self, statement: str, name: str, place: ast.AST) -> Change:
        """Join the file's first run of imports: the standard library at its top, JAX at its end."""
        text, body = self.text, self.module.body
        if statement.rpartition(" ")[2] != name:
            statement += f" as {name}"
        earlier = list(takewhile(lambda line: text.end(line) < text.start(place), body))
        first = next((i for i, line in enumerate(earlier) if _is_import(line)), len(earlier))
        imports = list(takewhile(_is_import, earlier[first:]))
        ordinary = [line for line in imports if getattr(line, "module", "") != "__future__"]
        if ordinary and statement.startswith("from functools"):
            return self._add_standard_import(statement, ordinary)
        if imports:
            return insert(text.end_of_row(self.last_row(imports[-1])), f"\n{statement}")
        opening = body[0 if ast.get_docstring(self.module) is None else 1]
        return insert(text.start_of_row(self.first_row(opening)), f"{statement}\n")

    def _add_standard_import(self, statement: str, imports: list[ast.stmt]) -> Change:
        """Where isort would put it."""
        text = self.text
        standard = list(takewhile(_is_standard, imports))
        for line in standard:
            if not isinstance(line, ast.ImportFrom) or (line.module or "") < "functools":
                continue
            is_joinable = line.module == "functools" and " as " not in statement
            if is_joinable and line.lineno == line.end_lineno:
                member = statement.rpartition(" ")[2]
                later = next((each for each in line.names if each.name > member), None)
                if later:
                    return insert(text.start(later), f"{member}, ")
                if line.names[-1].name != "*":
                    return insert(text.end(line.names[-1]), f", {member}")
            return insert(text.start_of_row(self.first_row(line)), f"{statement}\n")
        if standard:
            return insert(text.end_of_row(self.last_row(standard[-1])), f"\n{statement}")
        return insert(text.start_of_row(self.first_row(imports[0])), f"{statement}\n\n")


def _is_import(line: ast.stmt) -> bool:
    return isinstance(line, ast.Import | ast.ImportFrom)


def _is_standard(line: ast.stmt) -> bool:
    module = line.names[0].name if isinstance(line, ast.Import) else vars(line)["module"] or ""
    return module.partition(".")[0] in sys.stdlib_module_names and not getattr(line, "level", 0)
