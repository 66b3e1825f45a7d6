"""Runs a graph of Dynamo's, whose nodes know the user's lines."""

from typing import Any

import torch
from torch.fx import GraphModule, Interpreter, Node

from tensorad.torch._lowering.locations import get_location

from .callers import explain
from .derivatives import KeepDerivatives


class Runner(Interpreter):  # type: ignore[misc, unused-ignore]
    def __init__(self, mode: KeepDerivatives, module: GraphModule) -> None:
        super().__init__(module)
        self.mode, self.extra_traceback = mode, False

    def run_node(self, node: Node) -> Any:
        outer = self.mode.place
        self.mode.place = get_location(node) or outer
        try:
            return super().run_node(node)
        except Exception as error:
            raise explain(error, self.mode.place) from error
        finally:
            self.mode.place = outer

    def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
        if target is torch.ops.higher_order.tag_activation_checkpoint:
            with self.mode.checkpoint():
                return run_graph(self.mode, *args)
        return super().call_function(target, args, kwargs)


def run_graph(mode: KeepDerivatives, module: GraphModule, *args: Any) -> Any:
    return Runner(mode, module).run(*args)
