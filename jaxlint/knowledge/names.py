"""A compact way to write sets of dotted names."""


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


def within(modules: str, names: str) -> frozenset[str]:
    """Each of `names` in each of `modules`, both separated by whitespace."""
    return frozenset(f"{module}.{name}" for module in modules.split() for name in names.split())
