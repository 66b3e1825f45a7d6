"""Runs each example of docs/examples/python as a user would, far from the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    examples = shutil.copytree(sys.argv[1], Path(folder, "examples"))
    scripts = sorted(examples.glob("python/*.py"))
    assert scripts
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for script in scripts:
        print(f"$ python {script.name}", flush=True)
        subprocess.run([sys.executable, script], cwd=folder, env=environment, check=True)
