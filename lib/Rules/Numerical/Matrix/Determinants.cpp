// Rules of determinants, which hold for singular matrices too.

#include "Matrix.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

namespace mlir::tad::algebra {

static Expr traceOfProduct(Expr a, Expr b) { return contract("ji,ij->", a, b); }

static void jvpDet(DetOp op, JvpEngine &engine) {
  Dual a(engine, op.getLoc(), op.getA());
  engine.setTangent(op, traceOfProduct(compute<AdjugateOp>(a), a.d));
}

/// A⁻¹, with infinities for a singular matrix. They come from the logarithm and
/// from no product of matrices, so that zero wins over them at every order.
static Expr invertOrFill(Expr a, Expr logabsdet) {
  OpBuilder &builder = a.getBuilder();
  Expr least =
      a.makeWith(createReduction<arith::MinimumFOp>, logabsdet, INFINITY);
  auto branch = scf::IfOp::create(builder, a.getLoc(), a.getType(),
                                  Value(isGreater(least, -INFINITY)),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  // This inverse shares its factorization with the determinant.
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, a.getLoc(), Value(compute<InvOp>(a)));
  builder.setInsertionPointToStart(branch.elseBlock());
  Expr isRegular = isGreater(logabsdet, -INFINITY);
  Expr inverse = compute<InvOp>(selectEach(isRegular, a, identityLike(a)));
  Expr filled =
      einsum("ij,,->ij", {inverse, isRegular, apply<math::ExpOp>(-logabsdet)},
             [](auto &p) {
               return where(p[1], p[0], convertTo(p[2], p[0].getType()));
             });
  scf::YieldOp::create(builder, a.getLoc(), Value(filled));
  return a.with(branch.getResult(0));
}

/// tr(A⁻¹ dA) is the tangent of the complex logarithm of the determinant.
static void jvpSlogdet(SlogdetOp op, JvpEngine &engine) {
  Dual a(engine, op.getLoc(), op.getA());
  Expr inverse = invertOrFill(a, a.with(op.getLogabsdet()));
  Expr trace = einsum("ji,ij->", {inverse, a.d},
                      [](auto &p) { return chain(p[1], p[0]); });
  engine.setTangent(op.getLogabsdet(), real(trace));
  if (a.isComplex())
    engine.setTangent(op.getSign(), chain(makeComplex(a.with({}), imag(trace)),
                                          a.with(op.getSign())));
}

/// The tangent of det(A) A⁻¹. Its two terms cancel if A is nearly singular.
static Expr differentiateByInverse(Expr a, Expr da) {
  Expr x = compute<InvOp>(a);
  return scaleEach(scaleEach(x, traceOfProduct(x, da)) -
                       matmul(matmul(x, da), x),
                   compute<DetOp>(a));
}

/// With A = U S Vᴴ, adj(A + dA) is det(U Vᴴ) V adj(S + E) Uᴴ for E = Uᴴ dA V.
/// To first order each cofactor of S + E is an element of E times all singular
/// values but two.
static Expr differentiateBySvd(Expr a, Expr da) {
  auto [u, s, vh] = svd(a);
  Expr others = einprod("i,j,k->ij", {s, s, s}, [](const Point &p) {
    return where(either(p.isSame('k', 'i'), p.isSame('k', 'j')),
                 p[2].constant(1), p[2]);
  });
  Expr e = matmul(matmul(adjointOf(u), da), adjointOf(vh));
  Expr diagonal = einsum("ik,kk->i", {others, e}, [](const Point &p) {
    return where(p.isSame('i', 'k'), p[1].constant(0), p[1] * p[0]);
  });
  Expr change = einsum("ij,ij,i->ij", {e, others, diagonal}, [](auto &p) {
    return where(p.isSame('i', 'j'), p[2], -(p[0] * p[1]));
  });
  return scaleEach(matmul(matmul(adjointOf(vh), change), adjointOf(u)),
                   compute<DetOp>(matmul(u, vh)));
}

namespace {
/// The directions in which a matrix A is zero but for rounding.
struct NullSpace {
  Expr dimension;
  /// The orthogonal projection Q on the space.
  Expr projection;
  /// A matrix K = K Q, for which A + K has no null space.
  Expr filler;
};
} // namespace

static NullSpace findNullSpace(Expr a) {
  auto [u, s, vh] = svd(a);
  Expr largest = einmax("i->", s, [](auto &p) { return p[0]; });
  Expr marks = einsum("i,->i", {s, largest}, [&](const Point &p) {
    return where(isAtMost(p[0], p[1] * (16 * epsilon(a))), p[0].constant(1),
                 p[0].constant(0));
  });
  Expr rows = contract("ij,i->ij", vh, marks);
  Expr scale = where(isEqual(largest, 0), 1, largest);
  return {einsum("i->", marks, [](auto &p) { return p[0]; }),
          matmul(adjointOf(vh), rows), scaleEach(matmul(u, rows), scale)};
}

/// The adjugate of M = Q M Q within the null space, and its tangent. The
/// recurrence of Faddeev and LeVerrier divides by no element:
///
///   G₁ = Q,  Gⱼ₊₁ = tr(M Gⱼ) / j · Q − M Gⱼ
static std::pair<Expr, Expr> adjugateWithin(const NullSpace &space, Expr m,
                                            Expr dm) {
  OpBuilder &builder = m.getBuilder();
  Type integer = builder.getI32Type();
  Expr q = space.projection;
  Expr most =
      m.makeWith(createReduction<arith::MaximumFOp>, space.dimension, 0);
  Value one = sizeAsValue(m, builder.getIndexAttr(1));
  Value end = most.make<arith::IndexCastOp>(
      builder.getIndexType(), most.make<arith::FPToSIOp>(integer, most));
  auto loop = scf::ForOp::create(builder, m.getLoc(), one, end, one,
                                 ValueRange{q, q.constant(0)});
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Expr j = most.make<arith::SIToFPOp>(
      most.getType(),
      most.make<arith::IndexCastOp>(integer, loop.getInductionVar()));
  Expr g = m.with(loop.getRegionIterArg(0));
  Expr dg = m.with(loop.getRegionIterArg(1));
  Expr coefficient = elementwise([](Expr trace, Expr j) { return trace / j; },
                                 traceOfProduct(m, g), j);
  Expr next = scaleEach(q, coefficient) - matmul(m, g);
  Expr dnext =
      scaleEach(q, traceOfProduct(g, dm)) - (matmul(dm, g) + matmul(m, dg));
  Expr goesOn = elementwise([](Expr j, Expr k) { return isLess(j, k); }, j,
                            space.dimension);
  scf::YieldOp::create(
      builder, m.getLoc(),
      ValueRange{selectEach(goesOn, next, g), selectEach(goesOn, dnext, dg)});
  return {m.with(loop.getResult(0)), m.with(loop.getResult(1))};
}

/// With B = A + K and T = B⁻¹ A, adj(A) is adj(T) adj(B). In a basis that ends
/// with the null space,
///
///   T = [I C; 0 M]  and  adj(T) = [det(M) I, −C adj(M); 0, adj(M)].
///
/// That holds for all A nearby with the same K, so it has every derivative.
static Expr differentiateByFilling(Expr a, Expr da, const NullSpace &space) {
  Expr identity = identityLike(a), q = space.projection, rest = identity - q;
  Expr b = a + space.filler, inverse = compute<InvOp>(b);
  Expr t = matmul(inverse, a), dt = matmul(matmul(inverse, da), identity - t);
  Expr m = matmul(matmul(q, t), q), dm = matmul(q, dt);
  auto [g, dg] = adjugateWithin(space, m, dm);
  Expr det = elementwise(
      [](Expr trace, Expr k) {
        return where(isEqual(k, 0), 1, trace / maximum(k, k.constant(1)));
      },
      traceOfProduct(m, g), space.dimension);
  Expr spread = identity - matmul(rest, t);
  Expr adjugate = scaleEach(rest, det) + matmul(spread, g);
  Expr change = scaleEach(rest, traceOfProduct(g, dm)) + matmul(spread, dg) -
                matmul(rest, matmul(dt, g));
  return matmul(change, scaleEach(inverse, compute<DetOp>(b))) +
         matmul(adjugate, differentiateByInverse(b, da));
}

static Expr isWellConditioned(Expr a) {
  Expr condition = largestElement(a) * largestElement(compute<InvOp>(a));
  return isAtMost(condition, std::pow(epsilon(a), -0.25));
}

/// The SVD would serve for every matrix, but has no derivative at a tie. So it
/// is used only where the inverse is not accurate even with the null space
/// filled.
static void jvpAdjugate(AdjugateOp op, JvpEngine &engine) {
  Dual a(engine, op.getLoc(), op.getA());
  Expr identity = identityLike(a), zero = identity.constant(0);
  // The null space and the choice are constants.
  Expr fixed = a.make<DetachOp>(Value(a), /*level=*/nullptr);
  Expr isRegular = isWellConditioned(fixed);
  NullSpace space = findNullSpace(selectEach(isRegular, identity, fixed));
  Expr filled = fixed + space.filler;
  Expr fills = either(isRegular, both(isWellConditioned(filled),
                                      isFinite(compute<DetOp>(filled))));
  space = {where(fills, space.dimension, space.dimension.constant(0)),
           selectEach(fills, space.projection, zero),
           selectEach(fills, space.filler, zero)};
  Expr byFilling =
      differentiateByFilling(selectEach(fills, a, identity), a.d, space);
  Expr bySvd = differentiateBySvd(selectEach(fills, standInFor(a), a), a.d);
  engine.setTangent(op, selectEach(fills, byFilling, bySvd));
}

void addDeterminantRules(RuleSet &rules) {
  rules.add<DetOp, jvpDet, batchMatrixOp>();
  rules.add<SlogdetOp, jvpSlogdet, batchMatrixOp>();
  rules.add<AdjugateOp, jvpAdjugate, batchMatrixOp>();
}

} // namespace mlir::tad::algebra
