"""Run each cell of the JSON list on stdin in IPython, and print what each passed to `mark`.

A cell that fails gives null. Shell commands are not run.
"""

import contextlib
import io
import json
import sys

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
shell.system = shell.getoutput = lambda *command, **options: ["first", "second"]
shell.register_magic_function(lambda line, cell: None, "cell", "bash")
failures = []
shell.showtraceback = shell.showsyntaxerror = lambda *arguments, **options: failures.append(1)

results = []
for cell in json.load(sys.stdin):
    marks = set()
    failures.clear()
    shell.user_ns.update(mark=marks.add, d={}, xs=[1], flag=True)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        shell.run_cell(cell)
    results.append(None if failures else sorted(marks))
print(json.dumps({"marks": results, "magics": list(shell.magics_manager.magics["line"])}))
