"""Import a program, and call the functions that are named: `run_functions.py FILE NAME...`."""

import importlib
import os
import sys
from pathlib import Path

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
sys.path += [str(Path(sys.argv[1]).parent), str(Path(__file__).with_name("site-packages"))]
program = importlib.import_module(Path(sys.argv[1]).stem)
for name in sys.argv[2:]:
    getattr(program, name)()
