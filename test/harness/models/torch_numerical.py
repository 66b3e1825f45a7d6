"""Compares linear algebra, FFTs, special functions and order ops with eager PyTorch."""

import argparse
import math
import unittest
import warnings

import torch
from torch import fft, linalg, special
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils._pytree import tree_leaves

import tensorad
from tensorad.export import export
from tensorad.torch._capture.tracing import trace
from tensorad.torch._lowering import lower_graph

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
warnings.simplefilter("ignore")
NAN, INF = math.nan, math.inf


def dominant(a):
    """Either triangle is that of a positive-definite matrix, and the two differ if real."""
    a = a + a.mH if a.is_complex() else a
    return a * 0.3 + 3 * torch.eye(a.size(-1))


def low_rank(a):
    return a[:, :2] @ a[:2]


def spectral(values, vectors, inverse):
    """It depends neither on the order of the values nor on the phases of the vectors."""
    return (vectors * values.sin().unsqueeze(-2)) @ inverse


def eigh(a):
    values, vectors = linalg.eigh(a, "U")
    return values, spectral(values, vectors, vectors.mH)


def eig(a):
    values, vectors = linalg.eig(a)
    return spectral(values, vectors, linalg.inv(vectors))


def svd(a):
    u, s, vh = linalg.svd(a)
    return s, spectral(s, u[..., : s.size(-1)], vh)


def lu_solve(a, b):
    factors = linalg.lu_factor(a)
    return linalg.lu_solve(*factors, b), linalg.lu_solve(*factors, b.mT, left=False, adjoint=True)


def short_time(x):
    return torch.stft(x, 8, window=torch.hann_window(8), return_complex=True)


def ties(x):
    return x - x.detach() + (x.detach() * 1.5).round()


# A function, and the shapes of its arguments. These take complex numbers too.
COMPLEX = {
    "cholesky": (lambda a: linalg.cholesky(dominant(a), upper=True), (2, 3, 3)),
    "cholesky_solve": (lambda a, b: torch.cholesky_solve(b, dominant(a)), (3, 3), (2, 3, 4)),
    "cholesky_inverse": (lambda a: torch.cholesky_inverse(dominant(a).tril()), (3, 3)),
    "solve": (linalg.solve, (2, 1, 3, 3), (4, 3, 2)),
    "solve_vectors": (linalg.solve, (2, 3, 3), (2, 3)),
    "solve_right": (lambda a, b: linalg.solve_ex(a, b, left=False), (3, 3), (2, 3)),
    "solve_triangular": (
        lambda a, b: linalg.solve_triangular(a, b, upper=True, left=False, unitriangular=True),
        (2, 3, 3),
        (4, 3),
    ),
    "inv": (linalg.inv_ex, (2, 3, 3)),
    "det": (lambda a: (linalg.det(a), linalg.slogdet(a)), (2, 3, 3)),
    "lu": (lambda a: (linalg.lu(a), torch.lu_unpack(*linalg.lu_factor(a))), (2, 5, 4)),
    "lu_pivots": (linalg.lu_factor_ex, (2, 6, 7)),
    "lu_solve": (lu_solve, (4, 4), (2, 4, 3)),
    "qr": (linalg.qr, (2, 4, 3)),
    "householder_product": (linalg.householder_product, (2, 4, 3), (2, 2)),
    "ormqr": (lambda a, tau, c: torch.ormqr(a, tau, c, left=False), (4, 3), (3,), (2, 4)),
    "eigh": (eigh, (2, 3, 3)),
    "eig": (eig, (3, 3)),
    "svd": (svd, (4, 3)),
    "pinv": (lambda a: linalg.pinv(low_rank(a), rtol=1e-9), (4, 3)),
    "pinv_with_cutoff": (lambda a: linalg.pinv(low_rank(a), atol=1e-9), (5, 4)),
    "pinv_hermitian": (lambda a: linalg.pinv(a + a.mH, hermitian=True), (3, 3)),
    "lstsq": (lambda a, b: linalg.lstsq(a, b, driver="gelsd"), (2, 4, 3), (2, 4, 2)),
    "matrix_exp": (linalg.matrix_exp, (3, 3)),
    "matrix_sqrth": (lambda a: linalg.matrix_sqrth(dominant(a)), (2, 3, 3)),
    "covariance": (lambda x: (x.cov(aweights=x[0].abs()), torch.corrcoef(x)), (3, 5)),
    "polar": (linalg.polar, (4, 3)),
    "fft": (lambda x: (fft.fft(x), fft.ifft2(x, norm="ortho"), fft.hfft(x, dim=0)), (4, 5)),
    "irfft": (lambda x: fft.irfft2(x, norm="forward"), (3, 4)),
    "cumulative": (lambda x: (x.cumsum(0), x.cumprod(1), x.logcumsumexp(-1).exp()), (3, 4)),
    "angle": (torch.angle, (3,)),
}
REAL = {
    "rfft": (lambda x: (fft.rfft2(x), fft.ihfft(x, norm="ortho")), (4, 5)),
    "stft": (lambda x: torch.istft(short_time(x) ** 2, 8, window=torch.hann_window(8)), (2, 24)),
    "parts": (lambda x: (torch.polar(x.abs(), x), torch.view_as_complex(x[:, :2] * 2)), (3, 4)),
    "sort": (lambda x: ties(x).sort(dim=0, descending=True, stable=True), (6, 3)),
    "select": (lambda x: (x.topk(2, 0, largest=False), x.kthvalue(2), x.median(0)), (6, 3)),
    "shared_median": (lambda x: ties(x).median(), (4, 5)),
    "mode": (lambda x: ties(x).mode(), (3, 7)),
    "running_extrema": (lambda x: (ties(x).cummax(1), ties(x).cummin(0)), (4, 6)),
    "cumprod_of_zeros": (lambda x: ties(x).cumprod(0), (6, 3)),
    "quantile": (lambda x, q: x.quantile(q.sigmoid(), 1), (3, 6), (2,)),
    "search": (lambda x, y: y * torch.searchsorted(x, y, sorter=x.argsort()), (2, 6), (2, 3)),
    "gamma": (lambda x: (x.lgamma(), x.polygamma(2), (x.exp() + 1).mvlgamma(3)), (4,)),
    "normal": (lambda x: (x.tanh().erfinv(), special.log_ndtr(x), special.erfcx(x)), (4,)),
    "bessel": (lambda x: (x.i0(), special.i1e(x), special.modified_bessel_k1(x.exp())), (4,)),
    "by_the_second": (
        lambda a, x: (torch.igamma(a.detach().exp(), x.exp()), special.zeta(2.5, x.exp())),
        (3, 1),
        (4,),
    ),
}


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        """With real results, since the parts of complex ones each take a cotangent."""
        results = tree_leaves(self.function(*inputs))
        return [torch.view_as_real(y.resolve_conj()) if y.is_complex() else y for y in results]


def run(text, inputs, derive=()):
    return tensorad.compile(text, derive=derive, threads=1).call(inputs, torch.from_dlpack)


def get_gradients(results, inputs, cotangents):
    floats = [y for y in results if y.is_floating_point() or y.is_complex()]
    total = sum((y * w.conj()).real.sum() for y, w in zip(floats, cotangents, strict=True))
    total = total + sum(0 * x.real.sum() ** 2 for x in inputs)
    return torch.autograd.grad(total, inputs, create_graph=True)


def check_derivatives(function, shapes, dtype, order, is_symbolic):
    module, inputs = Module(function), [torch.randn(shape, dtype=dtype) for shape in shapes]
    if is_symbolic:
        mode = FakeTensorMode(shape_env=ShapeEnv())
        fakes = [mode.from_tensor(x.requires_grad_(), static_shapes=False) for x in inputs]
        text = lower_graph(trace(module, fakes, any_derivative=True).graph)
        inputs = [torch.randn([n + (n > 1) for n in shape], dtype=dtype) for shape in shapes]
    else:
        text = export(module, inputs).text
    wrt = [x.clone().requires_grad_() for x in inputs]
    want = module(*wrt)
    for _ in range(order):
        cotangents = [
            torch.randn(y.shape, dtype=y.dtype)
            for y in want
            if y.dtype.is_floating_point or y.is_complex()
        ]
        inputs = [*inputs, *cotangents]
        want = [*want, *get_gradients(want, wrt, cotangents)]
    derive = [f"mode=vjp wrt={','.join(map(str, range(len(wrt))))}"] * order
    torch.testing.assert_close(run(text, inputs, derive), want, rtol=1e-7, atol=1e-8)


def check_values(function, *inputs):
    module = Module(function)
    got = run(export(module, inputs).text, inputs)
    torch.testing.assert_close(got, module(*inputs), equal_nan=True)


def check_edges():
    x = torch.tensor([[2, NAN, -INF, 2, 0.5], [-INF, -INF, 3, INF, 3]])
    check_values(lambda x: (x.sort(), x.median(1), x.nanmedian(1), x.cummin(1), x.cummax(1)), x)
    check_values(lambda x: (x.median(), x.nanmedian(), x[:0].median(), x.logcumsumexp(1)), x)
    check_values(lambda x: (x.sort(), x.topk(1), x.mode(), x.cumprod(0), x.cummax(0)), x[0, 0])
    small = torch.tensor([200, 3, 130, 7], dtype=torch.uint8)
    check_values(lambda n: (n.sort(), n.median(), n.cummax(0), n.cumsum(0), n.lgamma()), small)
    check_values(lambda n: (torch.bucketize(n, torch.tensor([3.0, 7.5])), (n > 9).cumsum(0)), small)
    check_values(lambda x: x.cumsum(0), torch.full([5000], 0.1, dtype=torch.float32))
    check_values(lambda x: (fft.fftfreq(5, 0.5) * x, fft.rfftfreq(9) * x), torch.ones(5))
    polynomials = [getattr(special, name) for name in dir(special) if "polynomial" in name]
    degrees = torch.tensor([[-1.0], [0], [1], [5]])
    check_values(lambda x, n: [p(x, n) for p in polynomials], torch.tensor([-1.5, 0.3]), degrees)


def check_ties():
    """Where eigenvalues repeat, a root has the derivatives of its series, and PyTorch's are NaN."""
    step = torch.randn(3, 3)
    step = step + step.T
    module = Module(lambda t: linalg.matrix_sqrth(4 * torch.eye(3) + t * step))
    zero, one = torch.tensor(0.0), torch.tensor(1.0)
    text = export(module, [zero]).text
    got = run(text, [zero, one, one], ["mode=jvp wrt=0"] * 2)
    torch.testing.assert_close(got, [2 * torch.eye(3), step / 4, step / 4, -step @ step / 32])


def check_failures():
    """The `_ex` forms say where a factorization failed, and the others raise an error."""
    diagonals = torch.tensor(
        [[1.0, 2, 3, 4, 5], [1, 2, 3, 0, 5], [0, 2, 0, 4, 5], [1, 2, 3, 4, -1]]
    )
    a = diagonals.diag_embed()
    check_values(lambda a: (linalg.cholesky_ex(a).info, linalg.inv_ex(a).info), a)
    for function, message in {
        linalg.cholesky: "not positive-definite",
        linalg.inv: "singular",
    }.items():
        text = export(Module(function), [a[0]]).text
        with unittest.TestCase().assertRaisesRegex(tensorad.ExecutionError, message):
            run(text, [a[1], a[0]], ["mode=vjp"])
    compiled = torch.compile(lambda a: linalg.cholesky(a).sum(), backend="tensorad")
    with unittest.TestCase().assertRaisesRegex(linalg.LinAlgError, "torch_numerical.py"):
        compiled(a[3].clone().requires_grad_())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default all")
    parser.add_argument("--order", type=int, default=1)
    parser.add_argument("--complex", action="store_true")
    parser.add_argument("--symbolic", action="store_true")
    parser.add_argument("--edges", action="store_true", help="checks odd values and failures")
    flags = parser.parse_args()
    if flags.edges:
        check_edges()
        check_ties()
        check_failures()
        return
    cases = COMPLEX if flags.complex else COMPLEX | REAL
    dtype = torch.complex128 if flags.complex else torch.float64
    for name in flags.names or cases:
        print(name, flush=True)
        torch.manual_seed(0)
        function, *shapes = cases[name]
        check_derivatives(function, shapes, dtype, flags.order, flags.symbolic)


if __name__ == "__main__":
    main()
