"""The functions of PyTorch that export, each with the shapes of its float arguments."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import linalg, special

V, M, SQUARE = (11,), (3, 4), (3, 3)
LINE, IMAGE, VOLUME = (1, 2, 5), (1, 2, 4, 4), (1, 1, 3, 3, 3)
IDS, LABELS = torch.tensor([2, 0, 2]), torch.tensor([3, 0, 1])
SIGNS = torch.tensor([1.0, -1.0, 1.0])
MASK = torch.arange(12).reshape(M) % 3 == 0
FUNCTIONS = {}


def add(name, function, *shapes):
    assert name not in FUNCTIONS, name
    FUNCTIONS[name] = (function, *shapes)


def add_all(space, names, *shapes, args=(), **options):
    """Each is called on its float arguments, then `args` and `options`."""
    for name in names.split():
        function = partial(getattr(space, name), **options)
        numbers = ["tensor" if torch.is_tensor(x) else str(x) for x in args]
        details = ",".join([*numbers, *(f"{k}={v}" for k, v in options.items())]).replace(" ", "")
        prefix = "" if space in (torch, F) else space.__name__.rpartition(".")[2] + "."
        label = f"{prefix}{name}({details})" if details else prefix + name
        add(label, lambda *x, function=function: function(*x, *args), *shapes)


# Elementwise functions.
add_all(torch, "abs acos acosh asin asinh atan atanh ceil cos cosh deg2rad erf erfc exp exp2", V)
add_all(torch, "expm1 floor frac log log10 log1p log2 logit nan_to_num neg positive rad2deg", V)
add_all(
    torch, "reciprocal round rsqrt sgn sigmoid sign sin sinc sinh sqrt square tan tanh trunc", V
)
add_all(special, "entr expit ndtr", V)
add_all(torch, "add atan2 div float_power floor_divide fmod heaviside hypot ldexp logaddexp", V, V)
add_all(torch, "logaddexp2 maximum minimum mul pow remainder rsub sub xlogy", V, V)
add_all(special, "xlog1py", V, V)
add_all(torch, "addcdiv addcmul clamp lerp", V, V, V)
add_all(torch, "logit", V, eps=0.1)
add_all(torch, "round", V, decimals=1)
add_all(torch, "clamp", V, min=-0.3, max=1)
add_all(torch, "add sub", V, V, alpha=0.3)
add_all(torch, "addcdiv addcmul", V, V, V, value=0.3)
add_all(torch, "lerp", V, V, weight=0.7)
add_all(torch, "clamp_max clamp_min div fmod remainder xlogy", V, args=[0.7])
for mode in ("floor", "trunc"):
    add_all(torch, "div", V, V, rounding_mode=mode)
for p in (0, 1, 2, 3, 4.0, -1, -2, 0.5, -0.5, 2.5):
    add_all(torch, "pow", V, args=[p])
add("pow_of_a_number", lambda x: 1.7**x, V)
add("xlogy_of_a_number", lambda x: (torch.xlogy(0.0, x), torch.xlogy(0.3, x)), V)
add("where", lambda x, y: torch.where(x > 0.1, x, y), V, V)

# Activations.
add_all(F, "celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish", V)
add_all(F, "relu relu6 rrelu selu silu softplus softshrink softsign tanhshrink", V)
add_all(F, "celu elu", V, alpha=0.7)
add_all(F, "gelu", V, approximate="tanh")
add_all(F, "softplus", V, beta=0.3, threshold=5)
add_all(F, "threshold", V, args=[0.1, 0.3])
add_all(F, "leaky_relu", V, args=[1.0])
add_all(F, "prelu", M, (4,))
add_all(F, "glu log_softmax softmax softmin", M, dim=1)
for name in ("celu", "elu", "hardswish", "mish", "selu", "silu"):
    add(f"{name}_", lambda x, name=name: getattr(F, name)(x.clone(), inplace=True), V)
for name in ("asinh", "sinc"):
    add(f"{name}_", lambda x, name=name: getattr(x.clone(), f"{name}_")(), V)

# Losses.
add_all(F, "binary_cross_entropy_with_logits huber_loss kl_div l1_loss", V, V, reduction="none")
add_all(F, "mse_loss poisson_nll_loss smooth_l1_loss soft_margin_loss", V, V, reduction="none")
add_all(F, "binary_cross_entropy_with_logits cross_entropy huber_loss mse_loss", M, M)
add_all(F, "multilabel_soft_margin_loss smooth_l1_loss soft_margin_loss", M, M)
add_all(F, "huber_loss", V, V, delta=0.7, reduction="sum")
add_all(F, "smooth_l1_loss", V, V, beta=0.7, reduction="sum")
add_all(F, "smooth_l1_loss", V, V, beta=0)
add_all(F, "kl_div", M, M, log_target=True, reduction="batchmean")
add_all(F, "poisson_nll_loss", V, V, log_input=False, full=True, reduction="none")
add_all(F, "cross_entropy multi_margin_loss nll_loss", M, args=[LABELS])
add_all(F, "cross_entropy", M, args=[LABELS], label_smoothing=0.1, ignore_index=0)
add_all(F, "multi_margin_loss", M, args=[LABELS], p=2)
add_all(F, "multilabel_margin_loss", M, args=[torch.tensor([[3, 0, -1, 1]] * 3)])
add_all(F, "hinge_embedding_loss", (3,), args=[SIGNS])
add_all(F, "margin_ranking_loss", (3,), (3,), args=[SIGNS], margin=0.3)
add_all(F, "cosine_embedding_loss", M, M, args=[SIGNS])
add_all(F, "triplet_margin_loss triplet_margin_with_distance_loss", M, M, M)
add(
    "binary_cross_entropy",
    lambda x, y: F.binary_cross_entropy(x.clamp(0, 1), y.clamp(0, 1), reduction="none"),
    V,
    V,
)
add(
    "logistic_loss_with_weights",
    lambda x, y, w, p: F.binary_cross_entropy_with_logits(x, y, w, pos_weight=p),
    M,
    M,
    (4,),
    (4,),
)
add("gaussian_nll_loss", lambda x, y, s: F.gaussian_nll_loss(x, y, 1 + s * s), M, M, (3,))
add("ctc_loss", lambda x: F.ctc_loss(x, IDS[None], [4], [3], 1), (4, 1, 3))
add("linear_cross_entropy", lambda x, w: F.linear_cross_entropy(x, w, LABELS), M, (5, 4))

# Reductions, scans and norms.
REDUCTIONS = (
    "amax amin aminmax logsumexp max mean min nanmean nansum prod std std_mean sum var var_mean"
)
add_all(torch, REDUCTIONS, M, dim=1)
add_all(torch, "amax max mean min norm prod std sum trace var", M)
add_all(
    torch, "cumprod cumsum cumulative_trapezoid diff gradient logcumsumexp sort trapezoid", M, dim=1
)
add_all(torch, "nanquantile quantile", M, q=0.3, dim=1)
add("topk", lambda x: x.topk(2).values, M)
add_all(torch, "msort", M)
for p in (0, 1, 2, 3, 4, 0.5, 2.5, -1, -2, torch.inf, -torch.inf):
    add_all(linalg, "vector_norm", M, ord=p, dim=1)
for p in (1, 2, 4):
    add_all(torch, "norm", M, p=p, dim=1)
    add_all(torch, "dist", M, M, p=p)
    add_all(F, "normalize", M, p=p)
    add_all(F, "pairwise_distance", M, M, p=p, eps=0)
    add_all(torch, "renorm", M, p=p, dim=0, maxnorm=1.1)
for p in ("fro", 1, -1, torch.inf):
    add_all(linalg, "matrix_norm", M, ord=p)
add_all(linalg, "norm", M)
add_all(torch, "cdist", M, M, compute_mode="use_mm_for_euclid_dist")
add_all(torch, "cdist", M, M, p=4)
add_all(F, "pdist", M)
add_all(F, "cosine_similarity", M, M)
add("norm_op", lambda x: (torch.ops.aten.norm(x, 2), torch.ops.aten.norm(x, 4, [1])), M)
add("weight_norm", lambda v, g: torch._weight_norm(v, g, 0), M, (3, 1))
add("layer_norm", lambda x, w, b: F.layer_norm(x, (4,), w, b, 0.1), M, (4,), (4,))
add("rms_norm", lambda x, w: F.rms_norm(x, (4,), w, 0.1), M, (4,))
add("group_norm", lambda x, w, b: F.group_norm(x, 2, w, b, 0.1), M, (4,), (4,))
add("batch_norm", lambda x, w, b: F.batch_norm(x, None, None, w, b, True, eps=0.1), M, (4,), (4,))
add("batch_norm_that_reads", lambda x, m, v: F.batch_norm(x, m, v * v, eps=0.1), M, (4,), (4,))
add_all(F, "instance_norm", LINE, eps=0.1)
add_all(F, "local_response_norm", LINE, size=2, alpha=0.3)

# Products and matrices.
add_all(torch, "dot inner kron outer vdot", (3,), (3,))
add_all(torch, "matmul mm", M, (4, 2))
add_all(torch, "mv", M, (4,))
add_all(torch, "bmm", (2, 2, 3), (2, 3, 2))
add_all(torch, "addmm", (2,), M, (4, 2), alpha=0.3, beta=0.7)
add_all(torch, "addr", M, (3,), (4,), alpha=0.3, beta=0.7)
add_all(torch, "baddbmm", (2,), (2, 2, 3), (2, 3, 2), alpha=0.3, beta=0.7)
add_all(torch, "tensordot", M, M)
add_all(linalg, "cross vecdot", SQUARE, SQUARE)
add_all(linalg, "det slogdet", SQUARE)
add_all(torch, "logdet", SQUARE)
add_all(linalg, "matrix_power", SQUARE, n=3)
add_all(linalg, "vander", (4,))
add_all(F, "linear", M, (2, 4), (2,))
add_all(F, "bilinear", (2, 3), (2, 2), (2, 3, 2), (2,))
add("det_of_a_batch", linalg.det, (2, 2, 2))
add("larger_det", lambda x: (linalg.det(x), linalg.slogdet(x)), (4, 4))
add("multi_dot", lambda *x: linalg.multi_dot(x), M, (4, 2), (2, 3))
add("einsum", partial(torch.einsum, "ij,kj->ik"), M, M)
add_all(F, "scaled_dot_product_attention", *[(1, 3, 2)] * 3)
add_all(F, "scaled_dot_product_attention", *[(1, 3, 2)] * 3, is_causal=True, scale=0.3)
add(
    "lstm_cell",
    lambda x, h, c, u, w: torch.lstm_cell(x, (h, c), u, w),
    *[(1, 2)] * 3,
    (8, 2),
    (8, 2),
)
add_all(torch, "gru_cell", (1, 2), (1, 2), (6, 2), (6, 2))

# Convolutions, pooling and resampling.
for rank, shape in enumerate((LINE, IMAGE, VOLUME), 1):
    kernel = (shape[1], shape[1], *[2] * rank)
    add_all(F, f"conv{rank}d conv_transpose{rank}d", shape, kernel, stride=2, padding=1)
    add_all(F, f"avg_pool{rank}d max_pool{rank}d", shape, args=[2], padding=1)
    add_all(F, f"adaptive_avg_pool{rank}d adaptive_max_pool{rank}d", shape, args=[2])
    add_all(F, f"lp_pool{rank}d", shape, args=[2, 2])
    add_all(F, f"lp_pool{rank}d", shape, args=[1, 2], stride=1)
add("max_unpool2d", lambda x: F.max_unpool2d(x, torch.tensor([[[1, 6]]]), 2), (1, 1, 2))
for mode in ("area", "bicubic", "bilinear", "nearest", "nearest-exact"):
    add_all(F, "interpolate", IMAGE, size=(3, 5), mode=mode)
add_all(F, "interpolate", LINE, size=7, mode="linear", align_corners=True)
add_all(F, "interpolate", VOLUME, size=2, mode="trilinear")
for mode in ("bicubic", "bilinear", "nearest"):
    add_all(F, "grid_sample", IMAGE, (1, 1, 3, 2), mode=mode, align_corners=False)
for mode in ("border", "reflection"):
    add_all(F, "grid_sample", IMAGE, (1, 1, 3, 2), padding_mode=mode, align_corners=True)
add_all(F, "affine_grid", (1, 2, 3), args=[IMAGE], align_corners=False)
for mode in ("circular", "constant", "reflect", "replicate"):
    add_all(F, "pad", LINE, args=[(2, 1)], mode=mode)
add_all(F, "channel_shuffle pixel_unshuffle unfold", IMAGE, args=[2])
add_all(F, "pixel_shuffle", (1, 4, 2, 2), args=[2])
add_all(F, "fold", (1, 4, 4), args=[3, 2])

# Moving elements.
add_all(
    torch, "diag diag_embed diagflat diagonal flatten fliplr flipud rot90 t tril triu unbind", M
)
add_all(torch, "chunk repeat_interleave split tensor_split unsqueeze", M, args=[2])
add_all(torch, "roll", M, args=[1, 1])
add_all(torch, "flip permute", M, args=[(1, 0)])
add_all(torch, "tile", M, args=[(1, 2)])
add_all(torch, "cartesian_prod meshgrid", (2,), (3,))
add_all(torch, "take", M, args=[IDS])
add_all(torch, "index_select", M, args=[1, IDS])
add_all(torch, "gather", M, args=[1, IDS[:, None]])
add_all(torch, "take_along_dim", M, args=[IDS[:, None], 1])
add_all(torch, "index_fill", M, args=[1, IDS, 0.3])
add_all(torch, "as_strided", M, args=[(2, 3), (1, 2)])
add_all(torch.Tensor, "unfold", M, args=[1, 2, 1])
add("joins", lambda *x: (torch.cat(x, 1), torch.stack(x), torch.dstack(x)), M, M)
add("indexing", lambda x: (x[IDS, 1:], x[::2, -1], x[IDS, LABELS]), M)
add("embedding", partial(F.embedding, IDS), M)
add("embedding_bag", lambda x: F.embedding_bag(IDS, x, torch.tensor([0, 2]), mode="max"), M)
add("segment_product", lambda x: torch.segment_reduce(x, "prod", lengths=LABELS), (4, 2))
add("masked_scatter", lambda x, y: x.masked_scatter(MASK, y), M, (5,))
add("masked_fill", lambda x, y: x.masked_fill(MASK, y), M, ())
add("fill", lambda x, y: x.clone().fill_(y), M, ())
add("linspace", lambda x, y: torch.linspace(x, y, 5), (), ())
add("index_add", lambda x, y: x.index_add(1, IDS, y, alpha=0.3), M, SQUARE)
add("index_copy", lambda x, y: x.index_copy(1, LABELS, y), M, SQUARE)
add("index_put", lambda x, y: x.index_put((IDS, IDS), y, accumulate=True), M, (3,))
add("scatter", lambda x, y: x.scatter(1, IDS[:, None], y), M, (3, 1))
add("scatter_add", lambda x, y: x.scatter_add(1, IDS.expand(3, 3), y), M, SQUARE)
add("select_scatter", lambda x, y: x.select_scatter(y, 0, 1), M, (4,))
add("slice_scatter", lambda x, y: x.slice_scatter(y, 1, step=2), M, (3, 2))
