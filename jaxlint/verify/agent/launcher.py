"""Run a flagged script as `python script.py` would, but in its rewritten form."""

import sys


def launch() -> None:
    del sys.argv[0]
    # This folder heads the path for now, and its modules must not hide anybody else's.
    has_script_folder = not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))
    if has_script_folder:
        del sys.path[0]

    import builtins
    import importlib.machinery
    import os
    import types

    filename = os.path.abspath(sys.argv[0])
    if has_script_folder:
        sys.path.insert(0, os.path.dirname(os.path.realpath(filename)))
    package = ".".join(os.path.dirname(__file__).split(os.sep)[-3:])
    main = types.ModuleType("__main__")
    loader = importlib.machinery.SourceFileLoader("__main__", filename)
    vars(main).update(__file__=filename, __loader__=loader, __builtins__=builtins, __cached__=None)
    sys.modules[f"{package}.launcher"] = sys.modules["__main__"]
    sys.modules["__main__"] = main
    try:
        exec(sys.modules[f"{package}.startup"].loader.code(filename), vars(main))
    except Exception as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


if __name__ == "__main__":
    launch()
