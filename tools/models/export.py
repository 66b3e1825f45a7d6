#!/usr/bin/env python3
"""`tensor-export` and `tensorad.export`, for those who have not installed the package."""

from program import ExportError, Program

# isort: split
from tensorad.export import export
from tensorad.export.__main__ import main

__all__ = ["ExportError", "Program", "export", "main"]

if __name__ == "__main__":
    main()
