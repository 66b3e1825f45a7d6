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
config.excludes = ["Inputs", "harness"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["PYTHONPATH"] = str(tests)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# A program that was built without the sanitizers cannot load code that has them.
if "-fsanitize" in config.cxx_flags:
    config.available_features.add("sanitizers")
    # MLIR's libraries are not instrumented, so they would never unpoison what our code poisons.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0:allocator_may_return_null=1"
if config.has_fuzzers:
    config.available_features.add("fuzzers")
# An MLIR that is newer than all that are tested is expected to behave as the newest does.
release = min(config.mlir_version, config.newest_mlir_version)
config.available_features.add(f"mlir{release}")
config.substitutions += [
    ("%check_release", f"--check-prefixes=CHECK,MLIR{release} --allow-unused-prefixes"),
    ("%build", str(build)),
    ("%cmake", f'"{config.cmake}"'),
    ("%plugin", str(build / "lib" / "TensorADPlugin.so")),
    ("%python", f'"{sys.executable}"'),
    ("%llvm", f'"{Path(config.llvm_tools_dir).parent}"'),
    ("%examples", str(tests.parent / "docs" / "examples")),
    ("%expect", f'"{sys.executable}" -m harness.expect'),
]
