"""Runs a graph of Dynamo's on fake tensors under autograd, to learn what eager PyTorch would do."""

from collections import defaultdict
from typing import Any

import torch
from torch.autograd.graph import get_gradient_edge
from torch.fx import GraphModule, Interpreter, Node
from torch.utils._pytree import tree_leaves

from tensorad.torch._capture.saved import get_saved, get_steps

from .refusal import get_name, refuse


def get_metadata(x: Any) -> tuple[Any, ...]:
    """Symbolic sizes are compared as text, which adds no guard."""
    return str((x.shape, x.stride(), x.storage_offset())), x.untyped_storage()._cdata


def get_autocast() -> tuple[bool, Any]:
    return torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")


class Rehearsal(Interpreter):  # type: ignore[misc, unused-ignore]
    """`env` keeps every node's value, in the state in which the graph leaves it."""

    def __init__(self, module: GraphModule, inputs: dict[Node, Any]) -> None:
        super().__init__(module, garbage_collect_values=False)
        self.extra_traceback = False
        self.inputs = inputs
        self.finals = list(inputs.values())
        self.grad_modes: dict[Node, bool] = {}
        # The identities of the tensors whose shape, memory or history an op replaced in place.
        self.rebound: set[int] = set()
        # Where the gradient of each input arrives, and the position of that input.
        self.ends = {
            get_gradient_edge(x).node: i
            for i, x in enumerate(self.finals)
            if isinstance(x, torch.Tensor) and x.requires_grad
        }
        autocast, context = get_autocast(), torch._guards.TracingContext.get()
        with (
            context.fake_mode,
            context.fake_mode.shape_env.ignore_fresh_unbacked_symbols(),
            torch._dispatch.python.enable_python_dispatcher(),
            torch.set_grad_enabled(torch.is_grad_enabled()),
        ):
            self.run(initial_env=dict(inputs))
        if get_autocast() != autocast:
            refuse(module.graph.output_node().prev, "leaves autocast changed")

    def run_node(self, node: Node) -> Any:
        self.grad_modes[node] = torch.is_grad_enabled()
        name = get_name(node)
        first = self.env.get(node.args[0]) if node.args and isinstance(node.args[0], Node) else None
        if not (isinstance(first, torch.Tensor) and name.endswith("_")):
            return super().run_node(node)
        before = get_metadata(first)
        result = super().run_node(node)
        if get_metadata(first) != before or name in ("detach_", "requires_grad_"):
            if any(first is x for x in self.finals):
                refuse(node, "changes more of an input than its elements")
            self.rebound.add(id(first))
        return result

    def is_recorded(self, position: int) -> bool:
        """Whether autograd has recorded a write to that input."""
        step = self.finals[position].grad_fn
        return step is not None and self.ends.get(step) != position

    def is_counted(self, position: int) -> bool:
        """Whether a write has changed the version of that input, which is 0 in a fresh fake."""
        return bool(self.finals[position]._version)

    def follow_gradients(self, results: list[Any]) -> tuple[list[set[int]], set[int]]:
        """The inputs that each result's gradient reaches, and those that get only sparse ones."""
        seeds: list[Any] = [None if x is None else x.grad_fn for x in results]
        is_dense: dict[Any, bool] = defaultdict(bool, dict.fromkeys(seeds, True))
        sources = []
        for seed in seeds:
            pending, seen = [seed], {None}
            while pending:
                if (step := pending.pop()) in seen:
                    continue
                seen.add(step)
                if step not in self.ends:
                    for number, (earlier, _) in enumerate(step.next_functions):
                        is_dense[earlier] |= number > 0 or not getattr(step, "_saved_sparse", False)
                        pending.append(earlier)
            sources.append({self.ends[step] for step in seen if step in self.ends})
        sparse = {i for step, i in self.ends.items() if not is_dense.get(step, True)}
        return sources, sparse

    def find_unsaved(self, results: list[Any]) -> list[int]:
        """The inputs that autograd does not save for the gradients of `results`."""
        steps = get_steps(x for x in results if x is not None)
        saved = {
            x.untyped_storage()._cdata
            for step in steps
            for x in get_saved(step)
            if isinstance(x, torch.Tensor)
        }
        return [i for i, node in enumerate(self.inputs) if self.get_storages(node) - saved]

    def get_storages(self, node: Node) -> set[int]:
        leaves = tree_leaves(self.env[node])
        return {x.untyped_storage()._cdata for x in leaves if isinstance(x, torch.Tensor)}
