# ruff: noqa: F821 (lit defines `config`)
import os
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).parent
build = Path(config.tensorad_binary_dir)

config.name = "TensorAD"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.substitutions += [
    ("%python", f'"{sys.executable}"'),
    ("%examples", str(tests.parent / "docs" / "examples")),
    ("%expect", f'"{sys.executable}" "{tests / "Inputs" / "expect.py"}"'),
]
