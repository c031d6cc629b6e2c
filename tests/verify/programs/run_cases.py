"""Run `main(12)` of each program that is named, whatever it raises."""

import contextlib
import importlib
import io
import sys
from pathlib import Path

for path in map(Path, sys.argv[1:]):
    sys.path.insert(0, str(path.parent))
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            importlib.import_module(path.stem).main(12)
    except ModuleNotFoundError as error:
        print(f"skipped {path.name}: {error}")
    except Exception as error:
        print(f"raised {path.name}: {error!r:.200}")
    del sys.path[0]
    sys.modules.pop(path.stem, None)
