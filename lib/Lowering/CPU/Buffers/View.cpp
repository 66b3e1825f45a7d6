#include "View.h"

namespace mlir::tad::cpu {

bool View::isWritable() const {
  return buffer && buffer->ownership != Buffer::Ownership::Borrowed &&
         !mayHaveZeroStride &&
         llvm::all_of(llvm::zip_equal(sizes, strides), [](const auto &dim) {
           return std::get<0>(dim) == 1 || std::get<1>(dim) != 0;
         });
}

bool View::isContiguous() const {
  return buffer && llvm::all_of(llvm::zip_equal(sizes, strides,
                                                getRowMajorStrides(sizes)),
                                [](const auto &dim) {
                                  auto [size, stride, expected] = dim;
                                  return size == 1 || stride == expected;
                                });
}

View View::slice(const SliceBounds &bounds) const {
  View result = *this;
  result.offset += dot(bounds.offsets, strides);
  result.sizes = bounds.sizes;
  for (auto [stride, size, step] :
       llvm::zip_equal(result.strides, bounds.sizes, bounds.steps)) {
    stride = stride * step;
    result.mayHaveZeroStride |= size != 1 && !step.isConstant();
  }
  result.coversBuffer = coversBuffer && result == *this;
  return result;
}

View View::dropDims(const llvm::SmallBitVector &dropped) const {
  View result = *this;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    if (!dropped[dim])
      continue;
    result.sizes.erase(result.sizes.begin() + dim);
    result.strides.erase(result.strides.begin() + dim);
  }
  return result;
}

View View::reshape(ArrayRef<Index> newSizes) const {
  if (!buffer)
    return uniform(type, splat, newSizes);
  View result = dense(type, buffer, newSizes);
  result.offset = offset;
  result.coversBuffer = coversBuffer;
  result.mayHaveZeroStride = mayHaveZeroStride;
  return result;
}

View View::expand(ArrayRef<ReassociationIndices> groups,
                  ArrayRef<Index> newSizes) const {
  View result = reshape(newSizes);
  if (!buffer || isContiguous())
    return result;
  for (auto [group, innermost] : llvm::zip_equal(groups, strides)) {
    Index stride = innermost;
    for (int64_t dim : llvm::reverse(group)) {
      result.strides[dim] = stride;
      stride = stride * newSizes[dim];
    }
  }
  return result;
}

std::optional<View>
View::collapse(ArrayRef<ReassociationIndices> groups) const {
  Indices newSizes;
  Indices newStrides;
  for (const ReassociationIndices &group : groups) {
    Index &size = newSizes.emplace_back(1);
    Index &stride = newStrides.emplace_back(strides[group.back()]);
    for (int64_t dim : llvm::reverse(group)) {
      if (size == 1)
        stride = strides[dim];
      else if (sizes[dim] != 1 && strides[dim] != stride * size)
        return std::nullopt;
      size = size * sizes[dim];
    }
  }
  View result = reshape(newSizes);
  if (!isContiguous())
    result.strides = std::move(newStrides);
  return result;
}

} // namespace mlir::tad::cpu
