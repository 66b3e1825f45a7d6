"""Functions of ATen ops, each with inputs that try its corners."""

from math import inf, nan

import torch
import torch.nn.functional as F
from torch import tensor

from harness.aten.checking import Case

aten = torch.ops.aten
CASES = []


def add(name, function, *inputs):
    CASES.append(Case(name, function, inputs))


def add_values(name, function, *inputs):
    CASES.append(Case(name, function, inputs, has_gradient=False))


def add_dynamic(name, function, make_inputs):
    """`make_inputs` takes a size."""
    CASES.append(Case(name, function, tuple(make_inputs(7)), tuple(make_inputs(10))))


def real(*shape):
    return torch.randn(shape, dtype=torch.float64)


def cplx(*shape):
    return torch.randn(shape, dtype=torch.complex128)


def ties(*shape):
    return torch.randint(-1, 2, shape).double()


def each(names, space=torch):
    return lambda *x: [getattr(space, name)(*x) for name in names.split()]


SPECIAL = tensor([0.0, -0.0, 1, -1, 0.5, -2.5, 7, inf, -inf, nan, 1e-310], dtype=torch.float64)
INTEGERS = tensor([0, 1, -1, 2, -7, 7, 100, -127])
DIVISORS = tensor([3, -3, 1, -1, 2, -2, 7, 5])
BYTES = tensor([0, 1, 200, 255, 128, 7, 9, 3], dtype=torch.uint8)
FLAGS = tensor([True, False, True, True, False, False, True, False])
IDS = tensor([2, 0, 2, 1])

# Elementwise ops.
TRANSCENDENTAL = "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt sin cos tan sinh cosh tanh sigmoid"
INVERSE = "asin acos atan asinh acosh atanh reciprocal"
COMPARISONS = "eq ne lt le gt ge"
add("complex", each(f"{TRANSCENDENTAL} {INVERSE} abs sgn neg conj_physical"), cplx(9) * 2)
add("complex_pairs", each("add sub mul div pow eq ne"), cplx(3), cplx(2, 1))
add("complex_and_real", lambda z, x: [z * x, x / z, x + 2j, z**2, z**1.5, 2**z], cplx(3), real(3))
add("conj_view", lambda z: z.conj()[1:] * z[:-1], cplx(3))
add_values(
    "branch_cuts", each("asin acos acosh atanh"), tensor([2 + 0j, -2 + 0j, 2 + 0j]).conj_physical()
)
add_values("special_values", each("relu sign signbit isnan isinf round trunc ceil frexp"), SPECIAL)
add_values(
    "special_pairs",
    each(f"{COMPARISONS} maximum fmin floor_divide remainder fmod copysign nextafter logical_xor"),
    SPECIAL[:-1],
    SPECIAL[:-1, None],
)
add_values(
    "ldexp", torch.ldexp, tensor([1e-300, 1e300, 3], dtype=torch.float64), tensor([1500, -1500, 2])
)
INTEGER_OPS = (
    f"add sub mul div floor_divide remainder fmod gcd lcm maximum {COMPARISONS} bitwise_xor"
)
SHIFTS = "bitwise_left_shift bitwise_right_shift"
add_values("integers", each(f"{INTEGER_OPS} {SHIFTS} pow"), INTEGERS, DIVISORS)
add_values(
    "int8", each(f"{INTEGER_OPS} {SHIFTS}"), INTEGERS.to(torch.int8), DIVISORS.to(torch.int8)
)
add_values("uint8", each(f"{INTEGER_OPS} {SHIFTS} pow"), BYTES, BYTES.flip(0) | 1)
add_values("uint8_alone", each("abs sign neg bitwise_not sqrt sum max argmin all"), BYTES)
add_values(
    "uint8_promoted",
    lambda x, y: [x + y, x < y, x / 255, x > 127, x == 256],
    BYTES,
    DIVISORS.to(torch.int8),
)
add_values("booleans", each(f"add mul maximum logical_and {COMPARISONS}"), FLAGS, FLAGS.flip(0))
add_values("booleans_alone", each("logical_not sign sum any all amax amin exp"), FLAGS)
add_values(
    "numbers",
    lambda n: [n * 0.5, n > 0.5, 3 - n, n**2, n.clamp(-0.5, 3), n.div(2, rounding_mode="trunc")],
    INTEGERS,
)
DTYPES = torch.bool, torch.uint8, torch.int16, torch.int64, torch.half, torch.bfloat16, torch.cfloat
add_values(
    "casts",
    lambda *x: [y.to(t) for y in x for t in DTYPES],
    real(5).abs() * 9,
    BYTES,
    FLAGS,
    real(3).abs().half(),
)
add_values("bits", lambda x: x.view(torch.int32), real(4).float())
# With more elements, the gradient by y would be a sum in f32, whose order is not fixed.
add("rank_0_does_not_promote", lambda x, y: [x * y, x > y], real(1).float(), real())
add("halves", lambda x, y: [x * y + 0.1, x.exp(), x.softmax(0)], real(4).half(), real(4).bfloat16())
add_values("number_beyond_f16", lambda x: x * 1e5, real(4).half() / 100)
add("kinks", each("relu abs"), ties(9))
add("kinks_of_pairs", each("maximum minimum fmax fmin clamp_min clamp_max"), ties(9), ties(9))
add(
    "bounds",
    lambda x: [x.clamp(-1, 1), x.clamp(min=0), x.clamp_max(0), F.hardtanh(x), x.clamp(1, 0)],
    ties(12),
)
add("tensor_bounds", lambda x, a: [x.clamp(a, a + 1), x.clamp(max=a)], ties(12), ties(12))
add("frexp", lambda x: torch.frexp(x)[0], real(4) * 9)

# Reductions.
add(
    "tied_extrema",
    lambda x: [x.max(1), x.min(0, True), x.amax(1), x.min(), x.argmax(), x.argmin(1)],
    ties(4, 9),
)
add_values("extrema_of_nan", lambda x: [x.max(0), x.min(0), x.argmax(), x[:2].max(0)], SPECIAL)
add(
    "moments",
    lambda x: [
        x.var(1),
        torch.var_mean(x, (0, -1), correction=0, keepdim=True),
        x.mean(),
        x.prod(1),
    ],
    real(2, 3, 4),
)
add(
    "complex_reductions",
    lambda z: [z.var(1), z.sum(0), z.mean(), z.prod(1), z.logsumexp(1)],
    cplx(2, 3),
)
add(
    "reductions_of_rank_0",
    lambda x: [x.sum(0), x.max(-1), x.softmax(0), x.argmax(), x.logsumexp(0)],
    real(),
)
add(
    "empty_reductions",
    lambda x: [x.sum(1), x.prod(1), x.amax(0), x.softmax(1), x.any(1)],
    real(3, 0),
)
add("long_sum_in_bf16", lambda x: [x.sum(), x.mean()], torch.ones(3000).bfloat16())
add_values(
    "masked_rows",
    lambda x: [aten._safe_softmax(x, 1), x.logsumexp(1)],
    tensor([[-inf, -inf], [0, -inf]]),
)

# Views.
add(
    "reshapes",
    lambda x: [x.view(4, 1, 6), x.view(1, 2, 12, 1), x.view(6, 4), x[:1, :1, :1].view(())],
    real(2, 3, 4),
)
add(
    "slices",
    lambda x: [x[1:, ::2], x[-9:9, -1], x[5:], x[:, 3:1], x.split([1, 0, 3], 1), x.flip(0, 1)],
    real(3, 4),
)
add(
    "copies",
    lambda x: [
        x.expand(2, 3, 4),
        x.repeat(2, 1, 3),
        x.t(),
        torch.cat([x, x.new_zeros(0), x.float()], -1),
    ],
    real(3, 1),
)
add("pads", lambda x: [F.pad(x, (1, -2, -1, 3), value=2), F.pad(x[:0], (0, 0, 1, 1))], real(3, 4))
add(
    "diagonals",
    lambda x: [
        x.diagonal(1, 2, 0),
        x.diagonal(-1),
        x.diagonal(9),
        x.diagonal_scatter(x[0, :, :2] * 2, 1, 2, 0),
    ],
    real(3, 2, 4),
)
add("windows", lambda x: [x.unfold(1, 3, 2), x.unfold(0, 1, 2)], real(3, 8))
add(
    "slice_scatters",
    lambda x: [x.slice_scatter(x[:, :2] * 2, 1, -3, None, 2), x.select_scatter(x[0], 0, -1)],
    real(3, 4),
)
add(
    "as_strided",
    lambda x: [
        x.as_strided((2, 3), (1, 2), 1),
        x.t().as_strided((3,), (2,)),
        x.as_strided((4, 3), (1, 4)),
    ],
    real(3, 4),
)
add_values("as_strided_beyond_a_view", lambda x: x[1, :2].as_strided((3,), (2,)), real(3, 4))
add_values(
    "as_strided_scatter",
    lambda x, y: x.as_strided_scatter(y, (2, 2), (1, 4), 1),
    real(3, 4),
    real(2, 2),
)
add(
    "creation",
    lambda x: [
        x + torch.arange(0.5, 2, 0.5),
        torch.arange(7, 0, -3),
        x.new_full((2,), -inf),
        torch.eye(2, 3),
        x * tensor([1, 2, 3]),
    ],
    real(3),
)
add_values(
    "constants",
    lambda x: [
        x & tensor([[True], [False]]),
        tensor([1 + 2j]) * x,
        tensor([0.1]).bfloat16() * x,
        tensor([[]]),
    ],
    FLAGS,
)

# Products, convolutions and pooling.
add(
    "products",
    lambda a, b: [
        a @ b,
        a @ b[:, 0],
        a[0] @ a[1],
        torch.addmm(b[0], a, b, beta=2, alpha=3),
        a[:, :0] @ b[:0],
    ],
    real(2, 3),
    real(3, 4),
)
add(
    "batched_products",
    lambda a, b: [a @ b, torch.addbmm(b[0, 0], a, b, alpha=2)],
    cplx(2, 2, 3),
    cplx(2, 3, 4),
)
add_values("integer_product", lambda a: a @ a.t(), INTEGERS.view(2, 4))
add("long_product_in_f16", lambda a: a @ a.t() / 64, torch.ones(2, 3000).half())
add("conv1d", lambda x, w, b: F.conv1d(x, w, b, 2, 3, 2, 2), real(2, 4, 9), real(6, 2, 3), real(6))
add(
    "depthwise",
    lambda x, w: F.conv2d(x, w, None, (1, 2), (1, 0), 1, 3),
    real(2, 3, 5, 6),
    real(3, 1, 3, 2),
)
add("conv3d", lambda x, w: F.conv3d(x, w, stride=2), real(1, 2, 4, 3, 5), real(2, 2, 1, 2, 3))
add("complex_conv", F.conv1d, cplx(1, 2, 5), cplx(3, 2, 2))
add(
    "transposed",
    lambda x, w, b: F.conv_transpose2d(x, w, b, (2, 3), (1, 0), (1, 2), 2, (1, 2)),
    real(2, 4, 3, 4),
    real(4, 3, 3, 2),
    real(6),
)
add(
    "transposed_with_gaps",
    lambda x, w: F.conv_transpose1d(x, w, stride=3, padding=2),
    real(1, 2, 4),
    real(2, 1, 2),
)
add(
    "tied_max_pool",
    lambda x: F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
    ties(2, 2, 6, 7),
)
add("dilated_max_pool", lambda x: F.max_pool3d(x, 2, (1, 2, 1), 0, (2, 1, 1)), ties(2, 4, 5, 3))
add_values(
    "max_pool_of_nan",
    lambda x: F.max_pool1d(x, 2, 2, 1, return_indices=True),
    tensor([[-inf, 1, nan, -inf, -inf]]),
)
add(
    "average_pools",
    lambda x: [F.avg_pool2d(x, 3, 2, 1, True, pads) for pads in (True, False)]
    + [F.avg_pool2d(x, 2, divisor_override=3)],
    real(2, 6, 7),
)
add(
    "backward_ops",
    lambda g, x, w: [
        aten.convolution_backward(g, x, w, [2], [2], [1], [1], False, [0], 1, [True] * 3),
        aten.convolution_backward(x, g, w, None, [2], [1], [1], True, [0], 1, [True, False, False])[
            0
        ],
        aten.avg_pool2d_backward(g, x, [3], [2], [1], False, False, None),
    ],
    real(1, 2, 3, 3),
    real(1, 2, 5, 5),
    real(2, 2, 3, 3),
)

# Indexing.
add(
    "subscripts",
    lambda x, i: [x[i], x[:, i - 3], x[i, :, i[:, None]], x[:, i, -i], x[i[:0]]],
    real(3, 3, 4),
    IDS,
)
add(
    "gathers",
    lambda x, i: [
        x.gather(1, i.view(2, 2)),
        x.index_select(1, i),
        x.index_select(0, i[0]),
        x[0, 0].gather(0, i[1]),
    ],
    real(3, 4),
    IDS,
)
add(
    "embedding",
    lambda x, i: [
        F.embedding(i.view(2, 2), x, 0),
        F.embedding(i.int(), x, scale_grad_by_freq=True),
    ],
    real(3, 4),
    IDS,
)
add(
    "puts",
    lambda x, y, i: [
        x.index_put((i[1:],), y),
        x.index_put((i, i), y[0], True),
        aten.index_put(x, [None, i[1:]], y[:, :1]),
    ],
    real(3, 4),
    real(3, 4),
    IDS,
)
add(
    "put_apart",
    lambda x, y, i: aten.index_put(x, [i[1:], None, i[:2, None]], y),
    real(3, 2, 4),
    real(2, 3, 2),
    IDS,
)
add_values("last_write_wins", lambda x, i: [x.index_put((i,), x), x.scatter(0, i, x)], real(4), IDS)
add(
    "put_at_a_mask",
    lambda x, y, m: [x.index_put((m,), y), x.index_put((m,), y[0], True)],
    real(8, 2),
    real(2),
    FLAGS,
)
add(
    "slices_at",
    lambda x, y, i: [
        x.index_add(1, i, x, alpha=2),
        x.index_copy(0, i[1:], y),
        x.index_fill(1, i, y[0, 0]),
    ],
    real(3, 4),
    real(3, 4),
    IDS,
)
add(
    "scatters",
    lambda x, y, i: [x.scatter(1, i, y), x.scatter(0, i, 2.0), x.scatter_add(1, i, y)],
    real(3, 4),
    real(2, 2),
    IDS.view(2, 2),
)
for keeps in (True, False):
    add(
        f"scatter_reduce_{keeps}",
        lambda x, y, i, keeps=keeps: [
            x.scatter_reduce(0, i, y, how, include_self=keeps)
            for how in ("sum", "prod", "mean", "amax", "amin")
        ],
        real(4),
        real(4),
        IDS,
    )
add_values(
    "integer_scatters",
    lambda x, m, i: [x.scatter_reduce(0, i, x, "amax"), m.scatter_add(0, i, m)],
    BYTES,
    FLAGS,
    IDS,
)

# Symbolic sizes.
add_dynamic(
    "dynamic_reshapes",
    lambda x: [x.view(-1), x.view(-1, 2, 2), x.view(2, -1), x.flatten(0, 1).t(), x.repeat(2, 1, 1)],
    lambda n: [real(n, n + 10, 4)],
)
add_dynamic(
    "dynamic_slices",
    lambda x: [
        x[1:-1:2],
        x[-1],
        x[-3:],
        x[: len(x.shape)],
        x.flip(0),
        x.chunk(2),
        torch.cat([x, x[1:]]),
        x.diagonal(1),
    ],
    lambda n: [real(n, 4)],
)
add_dynamic(
    "sizes_as_numbers",
    lambda x: [
        x / x.size(0),
        x * x.size(0) ** -0.5,
        torch.arange(x.size(0) // 2),
        x.mean(0),
        x.var(0),
        x.size(0) % 4,
        x.new_ones(x.size(0) * 2 + 1),
    ],
    lambda n: [real(n, 4)],
)
add_dynamic(
    "dynamic_pads",
    lambda x: [
        F.pad(x, (1, -1)),
        F.pad(x, (0, -x.size(1) % 4)),
        x.unfold(1, 3, 2),
        x.max(1),
        x.tril(),
    ],
    lambda n: [real(2, n)],
)
add_dynamic(
    "dynamic_images",
    lambda x, w: [
        F.max_pool2d(F.conv2d(x, w, None, 2, 1), 2),
        F.conv_transpose2d(x, w, stride=2),
        F.avg_pool2d(x, 3, 2, 1, True, False),
    ],
    lambda n: [real(n - 2, 2, n, n + 1), real(2, 2, 3, 3)],
)
add_dynamic(
    "dynamic_indices",
    lambda x, i: [
        x[i],
        F.embedding(i, x),
        x.index_add(0, i, x),
        x.gather(0, i[:, None]),
        x.index_put((i,), x),
    ],
    lambda n: [real(n, 4), torch.randperm(n)],
)
add_dynamic(
    "integer_input", lambda x, k: [x[:k] * k, x.new_zeros(k, 2)], lambda n: [real(n), n - 2]
)
add_dynamic(
    "dynamic_groups",
    lambda x, w: F.conv1d(x[None], w, padding=x.size(0) // 2, groups=x.size(0)),
    lambda n: [real(n, 4), real(n, 1, 3)],
)

# Sizes that are data.
add_dynamic(
    "masks",
    lambda x: [
        x[x > 0],
        x[x[:, 0] > 0].sum(0),
        x.masked_select(x[0] < 0),
        (x > 0).nonzero(),
        x[x > 99].sum(),
    ],
    lambda n: [real(n, 4)],
)
add_dynamic(
    "put_what_a_mask_picks", lambda x: x.index_put((x > 0,), x[x > 0].sin()), lambda n: [real(n, 4)]
)
add_dynamic(
    "items",
    lambda x, i: [x * i[0].item(), x[: i[1].item()], x.new_ones(i[2].item())],
    lambda n: [real(n), torch.randperm(n)],
)
add_dynamic(
    "repeats", lambda x, i: x.repeat_interleave(i % 3), lambda n: [real(n), torch.randperm(n)]
)
add_dynamic(
    "counts",
    lambda x, i: [
        x * 2,
        i.bincount(),
        i.bincount(minlength=9),
        i.unique(return_inverse=True, return_counts=True),
        i.unique_consecutive(return_counts=True),
        i.double().histc(3, 0, 3),
    ],
    lambda n: [real(n), torch.randint(5, (n,))],
)
add_values(
    "unique_of_large_unsigned",
    lambda i: i.to(torch.uint64).unique().to(torch.int64),
    torch.tensor([-1, 3, -1, 0]),
)


# Gradients that a model takes itself.
def penalize(*layers):
    def penalty(x):
        return [torch.func.grad(lambda x, f=f: f(x).sin().sum())(x) for f in layers]

    return penalty


add(
    "gradients_of_max_pooling",
    penalize(lambda x: F.adaptive_max_pool2d(x, 3), lambda x: F.max_pool3d(x, (1, 2, 2), 1)),
    real(1, 2, 5, 4),
)
add_dynamic(
    "dynamic_gradient", penalize(lambda x: F.max_pool2d(x, 2)), lambda n: [real(2, 3, n, 4)]
)


def critic(x, w):
    h = F.avg_pool2d(F.conv2d(x, w, padding=1).tanh(), 2)
    return F.conv2d(F.pad(h, (1, 2, 1, 2)), w, stride=2).square().sum()


def mix_experts(x, gate, experts):
    weights, choices = (x @ gate).softmax(1).topk(2)
    y = torch.zeros_like(x)
    for number, expert in enumerate(experts):
        rows, ranks = torch.where(choices == number)
        y = y.index_add(0, rows, (x[rows] @ expert).tanh() * weights[rows, ranks, None])
    return y


add("gradient_penalty", torch.func.grad(critic, (0, 1)), real(2, 2, 6, 6), real(2, 2, 3, 3))
add_dynamic("experts", mix_experts, lambda n: [real(n, 4), real(4, 3), real(3, 4, 4)])
