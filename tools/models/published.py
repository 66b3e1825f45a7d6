"""Published models with their weights, each as a module that returns a loss, and a batch."""

from collections.abc import Callable
from typing import Any

import torch

Example = tuple[Any, tuple[Any, ...]]


class Loss(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """The cross entropy of `get_logits(model, inputs)` against labels."""

    def __init__(self, model: Any, get_logits: Callable[[Any, Any], Any]) -> None:
        super().__init__()
        self.model = model
        self.get_logits = get_logits

    def forward(self, inputs: Any, labels: Any) -> Any:
        logits = self.get_logits(self.model, inputs)
        return torch.nn.functional.cross_entropy(logits.flatten(0, -2), labels.flatten())


def distilgpt2(batch: int = 2, length: int = 128) -> Example:
    """Predicts each next token of a random text. Dropout is off, so that runs can be compared."""
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    random = torch.Generator().manual_seed(0)
    tokens = torch.randint(model.config.vocab_size, (batch, length + 1), generator=random)
    loss = Loss(model, lambda model, ids: model(ids, use_cache=False).logits)
    return loss, (tokens[:, :-1].contiguous(), tokens[:, 1:].contiguous())


def resnet18(batch: int = 8, size: int = 224, training: bool = True) -> Example:
    """Classifies random images. In training mode, batch normalization uses the batch."""
    import timm

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).train(training)
    random = torch.Generator().manual_seed(0)
    images = torch.randn(batch, 3, size, size, generator=random)
    labels = torch.randint(1000, (batch,), generator=random)
    return Loss(model, lambda model, images: model(images)), (images, labels)
