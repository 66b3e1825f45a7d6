"""The nodes that hold subgraphs. Each function here is both such a node's target and its lowering.

A subgraph takes the node's `captured` values after its own arguments, and returns a tuple.
"""

from tensorad.torch._lowering.registry import lowers

from .control_flow import checkpoint, cond, scan, while_loop
from .derivatives import custom_rule, vjp

__all__ = ["checkpoint", "cond", "custom_rule", "scan", "vjp", "while_loop"]

for target in checkpoint, cond, while_loop, scan, custom_rule, vjp:
    lowers(target)(target)
