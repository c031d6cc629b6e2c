"""What is known of Python's own built-ins and standard library."""

import builtins

from jaxlint.knowledge.names import within, words

BUILTINS = frozenset(dir(builtins))

PROPERTIES = words("builtins.property functools.cached_property")
DESCRIPTORS = PROPERTIES | within("builtins", "classmethod staticmethod")
GRID_MAKER = "itertools.product"
NAMED_TUPLE_MAKER = "collections.namedtuple"
AS_A_DICT = "_asdict"
"""The method that gives the fields of a named tuple."""
CONSTRUCTORS = words("__init__ __post_init__ __new__ __setstate__")

KEEPS_ITS_ARGUMENT = (
    within("builtins", "enumerate iter list next reversed sorted tuple zip")
    | within("copy", "copy deepcopy")
    | words("dataclasses.replace functools.update_wrapper")
)
"""The result is like the first argument, or holds what that holds."""

INSPECTS_ONLY = within(
    "builtins", "callable getattr hasattr id isinstance issubclass print type"
) | {
    "functools.wraps",
    "inspect.signature",
}
"""They neither call, keep nor change their arguments."""

IMPORTERS = words("importlib.import_module lazy_loader.load pytest.importorskip")
"""The result is the module that the first argument names."""

RETURNS_ANYTHING = words("builtins.getattr typing.cast")

CONTAINER_TYPES = (
    within("builtins", "dict list set tuple")
    | within("typing", "Annotated ClassVar Dict Final List Optional Set Tuple Union")
    | within("typing collections.abc", "Iterable Mapping Sequence")
)
"""Annotations whose arguments say what a value is, or what it holds."""

ITEM_TYPES = {
    **dict.fromkeys(words("builtins.list typing.List typing.Sequence collections.abc.Sequence"), 0),
    **dict.fromkeys(words("builtins.dict typing.Dict typing.Mapping collections.abc.Mapping"), 1),
}
"""Which argument of such an annotation says what indexing gives."""

PLAIN_TYPES = within("builtins", "bool float int str")
VAGUE_TYPES = words("typing.Any builtins.object typing.Callable collections.abc.Callable")

COMMON_METHODS = frozenset(name for kind in (dict, list, set, str) for name in dir(kind)) | words(
    "close flush put read write"
)
"""A call of one of these on a value of unknown type is no sign of a method in the project."""

TAKING_OUT = words("clear pop popleft remove")
"""Methods by which a list, a set or a deque loses items."""

MERGING_METHOD = "update"
"""The one by which a dict takes over the entries of another."""

KEEPS_THE_TIME = "timestamp"
"""The method that gives a `datetime` as a number."""

HOST_TYPES = within("builtins", "bool complex float int str") | within("numpy", "generic ndarray")
"""No tracer is an instance of these."""
HOST_TYPE_TESTS = words("numpy.isscalar")
"""They are false for any tracer."""

OPERATORS = {
    "add": "Add",
    "sub": "Subtract",
    "mul": "Multiply",
    "truediv": "Divide",
    "pow": "Power",
    "matmul": "MatrixMultiply",
    "and": "BitAnd",
    "or": "BitOr",
}
"""libcst's name for each operation, by the stem of its special method and of its function."""

LITERAL_TYPES = frozenset({"typing.Literal", "typing_extensions.Literal"})
NUMBER_TYPES = within("builtins", "bool float int")

TIMED_RUN = "__timed_run__"
"""The variable of the loop that stands for IPython's `%timeit`."""

ENUM_AUTO = "enum.auto"
PURE_TEXT_METHODS = words("casefold endswith lower startswith strip upper")
"""Methods of a string that options are tested with."""
