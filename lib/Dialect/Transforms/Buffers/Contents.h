// Reads and writes the contents of a buffer through a view of it.

#ifndef TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_CONTENTS_H
#define TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_CONTENTS_H

#include "View.h"

namespace mlir::tad::buffers {

/// What `buffer` holds before anything is stored. It is zeros, since what is
/// undefined could be NaN, and reach a derivative.
Value createInitialContents(ImplicitLocOpBuilder &b, const Buffer &buffer);

Value extractElement(ImplicitLocOpBuilder &b, const View &view, Value contents,
                     ValueRange index);
/// Returns the new contents.
Value insertElement(ImplicitLocOpBuilder &b, const View &view, Value contents,
                    ValueRange index, Value element);

/// Whether `view` is a slice of its buffer, but for its shape and the order of
/// its dimensions. Any other is read and written an element at a time.
bool isSlice(const View &view);

/// A tensor of the elements of `view`.
Value extractView(ImplicitLocOpBuilder &b, const View &view, Value contents);
/// Returns the new contents.
Value insertView(ImplicitLocOpBuilder &b, const View &view, Value contents,
                 Value tensor);

} // namespace mlir::tad::buffers

#endif // TENSORAD_LIB_DIALECT_TRANSFORMS_BUFFERS_CONTENTS_H
