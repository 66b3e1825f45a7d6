"""What an exporter gives."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class ExportError(Exception):
    pass


@dataclass
class Program:
    """A module with a function `@main`, and values for its arguments, the parameters first."""

    text: str
    arguments: dict[str, NDArray[Any]]
    num_parameters: int

    def __post_init__(self) -> None:
        ops = r'= "?((?:stablehlo|chlo|tm_tensor|torch)\.[\w.]+(?: @\w+)?)'
        if foreign := sorted(set(re.findall(ops, self.text))):
            raise ExportError(f"there is no lowering to linalg for {', '.join(foreign)}")

    @property
    def wrt(self) -> str:
        """The option of `--tad-derive` that names the float and complex parameters, if any."""
        parameters = list(self.arguments.values())[: self.num_parameters]
        positions = [str(i) for i, x in enumerate(parameters) if x.dtype.kind in "fc"]
        return f"wrt={','.join(positions)}" if positions else ""

    def save(self, name: str | Path) -> tuple[Path, Path]:
        program, arguments = Path(f"{name}.mlir"), Path(f"{name}.npz")
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(self.text)
        np.savez(arguments, allow_pickle=False, **self.arguments)
        return program, arguments
