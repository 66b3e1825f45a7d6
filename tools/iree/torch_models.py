"""PyTorch models, each as a module that returns a loss, and a batch."""

from typing import Any

import torch
from published import Example, Loss
from torch import nn


def resnet() -> Example:
    """The stem of a ResNet, a block that halves the image, and a depthwise layer, in NCHW."""
    torch.manual_seed(0)
    layers = nn.ModuleList(
        [
            nn.Sequential(nn.Conv2d(3, 8, 7, 2, 3), nn.BatchNorm2d(8), nn.MaxPool2d(3, 2, 1)),
            nn.Sequential(nn.Conv2d(8, 16, 3, 2, 1), nn.ReLU(), nn.Conv2d(16, 16, 3, 1, 1)),
            nn.Conv2d(8, 16, 1, 2),
            nn.Sequential(nn.Conv2d(16, 16, 3, 1, 1, groups=16), nn.SiLU(), nn.AvgPool2d(2)),
            nn.Linear(16, 10),
        ]
    ).eval()

    def get_logits(layers: Any, images: Any) -> Any:
        stem, block, shortcut, depthwise, head = layers
        x = stem(images)
        return head(depthwise(block(x) + shortcut(x)).mean((2, 3)))

    return Loss(layers, get_logits), (torch.randn(4, 3, 32, 32), torch.randint(10, (4,)))


def gpt() -> Example:
    """An embedding, a causal transformer layer, and a head that shares the embedding's table."""
    torch.manual_seed(0)
    block = nn.TransformerEncoderLayer(32, 4, 64, 0.0, "gelu", batch_first=True, norm_first=True)
    mask = nn.Transformer.generate_square_subsequent_mask(8)

    def get_logits(layers: Any, tokens: Any) -> Any:
        embedding, block = layers
        return block(embedding(tokens), mask, is_causal=True) @ embedding.weight.T

    inputs, labels = torch.randint(50, (2, 2, 8))
    return Loss(nn.ModuleList([nn.Embedding(50, 32), block]), get_logits), (inputs, labels)
