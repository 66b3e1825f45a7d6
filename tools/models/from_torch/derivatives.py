"""Keeps what only PyTorch's autograd sees, and an export would drop."""

from collections.abc import Sequence
from typing import Any

import torch
from program import ExportError
from torch.utils._pytree import tree_leaves, tree_map_only

DETACHING = (torch.detach, torch.Tensor.detach, torch.Tensor.data.__get__)


def detach(x: Any) -> Any:
    return torch.ops.tensorad.detach(x) if x.is_floating_point() else x


class KeepDetached(torch.overrides.TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    """Marks the results of `detach`, of ops under `no_grad`, and an embedding's padding."""

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function in DETACHING:
            return detach(args[0])
        result = function(*args, **kwargs)
        if function is torch.Tensor.detach_:
            return result.copy_(detach(result))
        if function is torch.nn.functional.embedding:
            if kwargs.get("scale_grad_by_freq"):
                raise ExportError("an embedding's scale_grad_by_freq would be lost")
            if (padding := kwargs.get("padding_idx")) is not None:
                ids, table = args[:2]
                is_padding = (ids == padding % len(table)).unsqueeze(-1)
                result = torch.where(is_padding, detach(result), result)
        if torch.is_grad_enabled():
            return result
        # What is updated in place must stay the same tensor.
        given = {id(x) for x in tree_leaves((args, kwargs))}
        return tree_map_only(torch.Tensor, lambda x: x if id(x) in given else detach(x), result)


def refuse_custom_functions(results: Sequence[Any]) -> None:
    pending, seen = [x.grad_fn for x in results], {None}
    while pending:
        if (node := pending.pop()) in seen:
            continue
        if isinstance(node, torch.autograd.function.BackwardCFunction):
            raise ExportError(f"the custom gradient {node.name()} would be lost")
        seen.add(node)
        pending += [source for source, _ in node.next_functions]
