// `shadows=true`: a derivative on memrefs, around a call of the function on
// tensors. For a buffer %a that the function writes, `mode=vjp` is
//
//   %w = tad.watch (read %a)
//   %final = call @f(%w)
//   %gradient = tad.backward %final seed (read %da) wrt %w
//   write %final to %a, and %gradient to %da
//
// All reads come before all writes, so no derivative passes through memory.

#include "Pipelines/Wrapper.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::tad;

/// The arguments of a derivative on memrefs, by the position in the original.
struct Wrapper::Buffers {
  SmallVector<Value> given;
  /// `given`, with the contents of each memref in its place.
  SmallVector<Value> values;
  /// Null but for the memrefs of `wrt`.
  SmallVector<Value> shadows;
};

auto Wrapper::addArgumentsWithShadows(TypeRange types) -> Buffers {
  Buffers buffers;
  for (auto [position, type] : llvm::enumerate(types)) {
    Value given = addArgument(type);
    bool isBuffer = type != primal.getArgumentTypes()[position];
    buffers.given.push_back(given);
    buffers.values.push_back(isBuffer ? createBufferRead(*this, loc, given)
                                      : given);
    buffers.shadows.push_back(isBuffer && llvm::is_contained(wrt, position)
                                  ? addArgument(type)
                                  : Value());
  }
  return buffers;
}

/// Takes the final contents of the buffers `written` off the end of `results`.
static SmallVector<Value> takeContents(SmallVector<Value> &results,
                                       ArrayRef<unsigned> written) {
  SmallVector<Value> contents(ArrayRef(results).take_back(written.size()));
  results.pop_back_n(written.size());
  return contents;
}

SmallVector<Value> Wrapper::buildJvpWithShadows(TypeRange types,
                                                ArrayRef<unsigned> written) {
  Buffers buffers = addArgumentsWithShadows(types);
  for (unsigned position : wrt) {
    Value &value = buffers.values[position], shadow = buffers.shadows[position];
    Value tangent = shadow ? createBufferRead(*this, loc, shadow)
                           : addArgument(value.getType());
    value = MakeDualOp::create(*this, loc, value, tangent, 1);
  }
  auto getTangent = [&](Value dual) {
    return UnpackDualOp::create(*this, loc, dual, 1).getTangent();
  };
  SmallVector<Value> results = call(buffers.values);
  SmallVector<Value> contents = takeContents(results, written);
  for (Value result : filterActive(results))
    results.push_back(getTangent(result));
  for (auto [position, final] : llvm::zip_equal(written, contents)) {
    if (Value shadow = buffers.shadows[position])
      createBufferWrite(*this, loc, getTangent(final), shadow);
    createBufferWrite(*this, loc, final, buffers.given[position]);
  }
  return results;
}

SmallVector<Value> Wrapper::buildVjpWithShadows(TypeRange types,
                                                ArrayRef<unsigned> written) {
  Buffers buffers = addArgumentsWithShadows(types);
  SmallVector<Value> cotangents =
      llvm::map_to_vector(buffers.shadows, [&](Value shadow) {
        return shadow ? createBufferRead(*this, loc, shadow) : Value();
      });
  SmallVector<Value> results = callWatched(buffers.values, 1);
  SmallVector<Value> contents = takeContents(results, written);
  SmallVector<Value> outputs = filterActive(results);
  SmallVector<Value> seeds = addArguments(ValueRange(outputs).getTypes());
  for (auto [position, final] : llvm::zip_equal(written, contents)) {
    if (!cotangents[position])
      continue;
    outputs.push_back(final);
    seeds.push_back(cotangents[position]);
  }
  ValueRange gradients = backward(outputs, seeds, 1);

  for (auto [position, final] : llvm::zip_equal(written, contents))
    createBufferWrite(*this, loc, final, buffers.given[position]);
  for (auto [position, gradient] : llvm::zip_equal(wrt, gradients)) {
    Value shadow = buffers.shadows[position];
    if (!shadow) {
      results.push_back(gradient);
      continue;
    }
    // A buffer that is only read ends as it starts, so its cotangent passes.
    createBufferWrite(
        *this, loc,
        llvm::is_contained(written, position)
            ? gradient
            : createSum(*this, loc, cotangents[position], gradient),
        shadow);
  }
  return results;
}
