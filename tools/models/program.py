"""What an exporter gives. Importing this makes the `tensorad` that came with it the last resort."""

import sys
from pathlib import Path

here = Path(__file__).resolve()
# Where the package is in an install, and in a checkout.
sys.path += [str(here.parents[1] / "python"), str(here.parents[2] / "lib" / "Bindings" / "Python")]

from tensorad.export import ExportError, Program  # noqa: E402

__all__ = ["ExportError", "Program"]
