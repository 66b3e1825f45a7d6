"""Runs every `test_` function of the modules, or those that the command line names."""

import sys
from importlib import import_module

MODULES = ["inputs", "custom_functions", "transforms", "control_flow", "branches"]
MODULES += ["distributions", "experts"]

for module in MODULES:
    for name, test in vars(import_module(f"{__package__}.{module}")).items():
        if name.startswith("test_") and (not sys.argv[1:] or {module, name} & set(sys.argv)):
            print(module, name, flush=True)
            test()
