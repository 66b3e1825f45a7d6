"""Trains a classifier with dropout twice from one seed: in eager PyTorch, and through TensorAD."""

import torch
from torch import nn


def train(backend: str) -> None:
    torch.manual_seed(0)
    points = torch.randn(500, 2)
    labels = (points.norm(dim=1) > 1.2).long()
    model = nn.Sequential(nn.Linear(2, 64), nn.GELU(), nn.Dropout(0.1), nn.Linear(64, 2))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    forward = model if backend == "eager" else torch.compile(model, backend=backend)

    for _ in range(20):
        for batch in torch.randperm(500).split(64):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(forward(points[batch]), labels[batch])
            loss.backward()
            optimizer.step()

    model.eval()
    with torch.no_grad():
        accuracy = (forward(points).argmax(1) == labels).float().mean()
    print(f"{backend}: loss {loss:.4f}, accuracy {accuracy:.0%}")


train("eager")
train("tensorad")
