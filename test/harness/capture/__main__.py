"""Runs every `test_` function of the modules, or those that patterns such as `inputs.*` name."""

from importlib import import_module

from harness.cases import run_all

MODULES = ["inputs", "custom_functions", "transforms", "control_flow", "branches"]
MODULES += ["distributions", "experts"]
TESTS = {
    f"{module}.{name}": test
    for module in MODULES
    for name, test in vars(import_module(f"{__package__}.{module}")).items()
    if name.startswith("test_")
}

run_all(TESTS, lambda name: TESTS[name]())
