"""What an exporter gives. Importing this makes the checkout's `tensorad` the last resort."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "lib" / "Bindings" / "Python"))

from tensorad.export import ExportError, Program  # noqa: E402

__all__ = ["ExportError", "Program"]
