"""The loss of a small classifier, as a PyTorch module."""

from typing import Any

import torch
from torch import nn


class Loss(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 3))

    def forward(self, features: Any, labels: Any) -> Any:
        return nn.functional.cross_entropy(self.layers(features), labels)


def example() -> tuple[Any, tuple[Any, ...]]:
    return Loss(), (torch.randn(16, 4), torch.randint(3, (16,)))
