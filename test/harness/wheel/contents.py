"""What the wheel in a folder holds, and what its metadata promises."""

import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import tensorad
from tensorad import _core

ROOT = Path(__file__).resolve().parents[3]
(wheel,) = Path(sys.argv[1]).glob("*.whl")
names = zipfile.ZipFile(wheel).namelist()

assert wheel.stat().st_size < 100e6 and "-manylinux_" in wheel.name, wheel
assert Path(tensorad.__file__).is_relative_to(sys.prefix), tensorad.__file__
assert metadata.version("tensorad") == tensorad.__version__

package = ROOT / "lib" / "Bindings" / "Python"
sources = [*package.rglob("*.py"), *package.rglob("*.pyi"), package / "tensorad" / "py.typed"]
missing = {str(source.relative_to(package)) for source in sources} - set(names)
assert not missing, missing

libraries = {found[1] for name in names if (found := re.search(r"/(lib[a-z]+)[^/]*\.so", name))}
licences = {Path(name).name for name in names if "/licenses/" in name}
assert len(libraries) >= 3 and libraries | {"LICENSE", "llvm-project", "nanobind"} <= licences

command = ["llvm-nm", "--dynamic", "--defined-only", "--just-symbol-name", _core.__file__]
exported = subprocess.check_output(command, text=True).split()
assert exported == ["PyInit__core", "tensor_opt_main", "tensor_run_main"], exported[:10]

# Each range starts at the oldest release that is tested, and ends with the newest one's series.
extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
oldest, newest = (
    dict(re.findall(r"^(.*)==(.*)$", (ROOT / "tools" / "models" / file).read_text(), re.MULTILINE))
    for file in ("oldest.txt", "requirements.txt")
)
for name in ("jax", "torch"):
    major, minor, _ = newest[name].split(".")
    assert f"{name}>={oldest[name]},<{major}.{int(minor) + 1}" in extras[name], extras[name]
