"""Takes an exported program to linalg."""

from typing import Any

from tensorad.torch._lowering import lower_graph


def lower_to_linalg(program: Any) -> str:
    lifted = program.graph_signature.inputs_to_lifted_tensor_constants
    constants = {name: program.constants[key] for name, key in lifted.items()}
    return lower_graph(program.graph_module, constants)
