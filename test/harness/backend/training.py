"""Training through torch.compile: optimizers, modes, sizes, types and sparse gradients."""

import torch
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from .scenarios import (
    as_in_eager,
    compile_with_tensorad,
    count_graphs,
    get_gradients,
    leaf,
    main,
    test,
)


def make_perceptron():
    return nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3))


def train(forward, optimizer, batches):
    losses = []
    for batch in batches:
        optimizer.zero_grad()
        losses.append(forward(batch).square().mean())
        losses[-1].backward()
        optimizer.step()
    return losses


@as_in_eager
def adam_with_changing_batches(compile):
    model = make_perceptron()
    batches = [torch.randn(size, 4) for size in (6, 5, 9, 2, 7, 1)]
    losses = train(compile(model), torch.optim.AdamW(model.parameters(), 0.1), batches)
    return losses, model.state_dict()


@as_in_eager(tolerance=1e-6)
def lbfgs(compile):
    model, x = make_perceptron(), torch.randn(6, 4)
    forward = compile(model)
    optimizer = torch.optim.LBFGS(model.parameters(), max_iter=5, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        loss = (forward(x) - 1).square().sum()
        loss.backward()
        return loss

    return [optimizer.step(closure) for _ in range(2)], model.state_dict()


@as_in_eager(tolerance=1e-6)
def compiled_optimizer(compile):
    model = nn.Linear(4, 2)
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    step = compile(lambda: optimizer.step())
    for _ in range(3):
        optimizer.zero_grad()
        model(torch.randn(5, 4)).square().sum().backward()
        step()
    return model.state_dict()


@as_in_eager(tolerance=1e-6)
def compiled_ops_on_lists(compile):
    model = nn.Linear(4, 2)
    optimizer = torch.optim.AdamW(model.parameters(), 0.1, amsgrad=True, foreach=True)
    clip = compile(lambda x: torch._foreach_div_(x, torch._foreach_norm(x)))
    step = compile(lambda: optimizer.step())
    for _ in range(2):
        optimizer.zero_grad()
        model(torch.randn(5, 4)).square().sum().backward()
        clip(get_gradients(model))
        step()
    return model.state_dict()


@as_in_eager
def whole_step_in_one_function(compile):
    model = make_perceptron()
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)

    @compile
    def step(x):
        optimizer.zero_grad()
        loss = model(x).square().mean()
        loss.backward()
        optimizer.step()
        return loss.item()

    return torch.tensor([step(torch.randn(5, 4)) for _ in range(3)]), model.state_dict()


@as_in_eager
def frozen_and_tied_parameters(compile):
    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4), nn.Linear(4, 4))
    model[2].weight = model[0].weight
    model[3].requires_grad_(False)
    forward, x = compile(model), torch.randn(3, 4)
    forward(x).sum().backward()
    frozen = [None if x is None else x.clone() for x in get_gradients(model)]
    model.requires_grad_(True)
    forward(x).sum().backward()
    return frozen, get_gradients(model)


@as_in_eager
def batch_norm_in_each_mode(compile):
    model = nn.Sequential(nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU(inplace=True))
    forward, x = compile(model), torch.randn(4, 2, 5, 5)
    # The second call writes the statistics before the backward pass of the first.
    (forward(x).square().sum() + forward(2 * x).sum()).backward()
    model.eval()
    forward(x).square().sum().backward()
    with torch.no_grad():
        quiet = forward(x)
    with torch.inference_mode():
        inferred = forward(x + 1)
        model.train()
        forward(x + 2)
    return quiet, inferred, inferred.is_inference(), get_gradients(model), model.state_dict()


@as_in_eager
def graph_breaks_and_grad_modes(compile):
    @compile
    def function(x, w):
        hidden = (x @ w).tanh()
        if hidden.sum() > -100:
            hidden = hidden * 2
        with torch.no_grad():
            scale = hidden.abs().max()
            torch._dynamo.graph_break()
            with torch.enable_grad():
                penalty = w.square().sum()
        return (hidden / scale).sum() + penalty, scale

    @compile
    def switch_off(x):
        y = x.sin()
        torch.set_grad_enabled(False)
        return y

    x, w = leaf(3, 4), leaf(4, 2)
    loss, scale = function(x, w)
    loss.backward()
    with torch.enable_grad():
        last = switch_off(x), torch.is_grad_enabled()
    return loss, scale, x.grad, w.grad, last


def attend(x, weight):
    q, k, v = (part.unflatten(-1, (2, 2)).transpose(1, 2) for part in (x @ weight).chunk(3, -1))
    y = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    return functional.layer_norm(y.transpose(1, 2).flatten(2), (4,)) / x.size(1), x.size(1) + 1


@as_in_eager
def encoder_layers(compile):
    """In inference, they call fused kernels."""
    first = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    second = nn.TransformerEncoderLayer(4, 2, 8, 0, "gelu", batch_first=True, norm_first=True)
    x, padding = torch.randn(2, 3, 4), torch.arange(3) > torch.tensor([[1], [2]])
    loss = compile(first)(x, src_key_padding_mask=padding).exp().sum()
    loss.backward()

    @compile
    def infer(x):
        x = second(first(x, src_key_padding_mask=padding), torch.ones(3, 3).triu(1).bool())
        return first.self_attn(x, x, x, padding)

    first.eval(), second.eval()
    with torch.no_grad():
        return loss, get_gradients(first), infer(x)


@as_in_eager
def changing_images(compile):
    layers = nn.Conv2d(2, 3, 3, 2, 1), nn.BatchNorm2d(3), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1)
    model = nn.Sequential(*layers)
    batches = [torch.randn(shape) for shape in ((2, 2, 8, 8), (4, 2, 9, 12), (3, 2, 13, 10))]
    losses = train(compile(model), torch.optim.SGD(model.parameters(), 0.1), batches)
    return losses, model.state_dict()


@as_in_eager
def sizes_that_depend_on_values(compile):
    x = leaf(6)
    function = compile(lambda x: (x[x > 0].exp(), (x > 0).sum().item()), fullgraph=True)
    y, count = function(x)
    return y, count, torch.autograd.grad(y.sum(), x)


@as_in_eager
def changing_lengths(compile):
    function, weight, results = compile(attend), leaf(4, 12), []
    for shape in (2, 5), (3, 7), (5, 6), (2, 11):
        y, length = function(torch.randn(*shape, 4), weight)
        results += y, length, torch.autograd.grad(y.exp().sum(), weight)
    return results


@test
def sizes_share_one_graph():
    function, weight = compile_with_tensorad(lambda x, w: (x @ w).tanh().mean(0)), leaf(4, 2)
    for size in range(2, 20):
        function(torch.randn(size, 4), weight).sum().backward()
    assert count_graphs() == 2, "one for the first size, and one for all the others"


@as_in_eager
def changing_numbers(compile):
    @compile
    def function(x, temperature, count):
        return (x / temperature).softmax(0)[:count] * count + functional.leaky_relu(x, 0.2).sum()

    x = leaf(12)
    results = [function(x, 0.5 + step / 4, 2 + step) for step in range(10)]
    torch.cat(results).square().sum().backward()
    assert count_graphs() <= 2
    return results, x.grad


@as_in_eager
def everything_dynamic(compile):
    model = nn.Sequential(nn.Linear(4, 6), nn.LayerNorm(6), nn.LeakyReLU(0.3), nn.Dropout(0.2))
    batches = [torch.randn(size, 4) for size in (3, 5)]
    return train(compile(model, dynamic=True), torch.optim.SGD(model.parameters(), 0.1), batches)


@as_in_eager(tolerance=3e-2)
def autocast_and_short_floats(compile):
    model, x = make_perceptron().float(), torch.randn(5, 4).float()
    with torch.autocast("cpu", torch.bfloat16):
        outside = compile(model)(x)
    inside = compile(torch.autocast("cpu", torch.bfloat16)(model.forward))(x)
    (outside + inside).float().sum().backward()
    half = leaf(6, dtype=torch.float16)
    compile(lambda x: (x * x).tanh().sum())(half).backward()
    return outside, inside, get_gradients(model), half.grad


@as_in_eager
def checkpoints(compile):
    block = nn.Sequential(make_perceptron(), nn.Dropout(0.4))
    x = leaf(5, 4)
    compile(lambda x: checkpoint(block, x.sin(), use_reentrant=False).sum())(x).backward()
    compiled = compile(block)
    for is_reentrant in (False, True):
        checkpoint(compiled, x.cos(), use_reentrant=is_reentrant).square().sum().backward()
    return x.grad, get_gradients(block)


@as_in_eager
def dropout_between_recurrent_layers(compile):
    lstm = nn.LSTM(2, 3, 2, dropout=0.5, batch_first=True, proj_size=2)
    rnn = nn.RNN(2, 2, 3, dropout=0.3, bidirectional=True)
    with torch._dynamo.config.patch(allow_rnn=True):
        results = compile(lambda x: (*rnn((y := lstm(x))[0]), *y[1]))(leaf(2, 2, 2))
    sum(x.sin().sum() for x in results).backward()
    return results, get_gradients(lstm), get_gradients(rnn)


@as_in_eager
def sparse_embeddings(compile):
    table, head = nn.Embedding(50, 3, sparse=True), nn.Linear(3, 1)
    forward = compile(lambda ids: head(table(ids) * table(ids[:, :1])))
    batches = [torch.randint(8, (size, 4)) for size in (3, 2, 4)]
    losses = train(forward, torch.optim.SparseAdam(table.parameters(), 0.1), batches)
    losses += train(forward, torch.optim.SGD(table.parameters(), 0.1), batches)
    forward(batches[0] + 20).sum().backward()
    return losses, table.weight, table.weight.grad.coalesce()


@as_in_eager
def sparse_bags_padding_and_ties(compile):
    bags = nn.EmbeddingBag(30, 3, mode="mean", sparse=True)
    padded, tied = nn.Embedding(30, 3, padding_idx=2, sparse=True), nn.Embedding(30, 3, sparse=True)

    @compile
    def function(ids, offsets):
        return bags(ids, offsets).sin().sum() + (padded(ids) * tied(ids) @ tied.weight.T).sum()

    function(torch.tensor([4, 2, 4, 9, 1]), torch.tensor([0, 2])).backward()
    gradients = [bags.weight.grad, padded.weight.grad, tied.weight.grad]
    return [(x.layout, x.to_dense()) for x in gradients], gradients[0].coalesce().indices()


@as_in_eager
def threads(compile):
    function, x, results = compile(lambda x: (x @ x).tanh().sum()), leaf(200, 200), []
    for count in (2, 1):
        torch.set_num_threads(count)
        results += torch.autograd.grad(function(x), x)
    return results


if __name__ == "__main__":
    main()
