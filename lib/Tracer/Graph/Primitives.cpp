#include "Primitives.h"

#include <algorithm>
#include <cmath>

namespace tensorad::detail::prim {

Value makeScalar(DType dtype, long double value, bool isConstant) {
  Buffer data;
  writeElement(data.data(), dtype, 0, value);
  Value node = makeData({dtype}, std::move(data));
  node->isConstant = isConstant;
  node->isNumber = !isConstant;
  return node;
}

Value constant(DType dtype, long double value) {
  return makeScalar(dtype, value, /*isConstant=*/true);
}

Value given(int64_t value) {
  return makeScalar(i64, value, InOperation::depth() > 1);
}

Value full(const Type &type, long double value) {
  return broadcast(constant(type.dtype, value), type.shape);
}

static Access inOrder(Ssa tensor) {
  Names indices = loopNames(sequence(tensor.type.rank()));
  return {std::move(tensor), std::move(indices)};
}

Value iota(const Shape &shape, int64_t axis) {
  auto emit = [=](Emitter &e, const Ssas &, const Type &type) {
    return e.generic(type.rank(), {}, inOrder(e.empty(type)),
                     [&](const Names &) {
                       return e.op("arith.index_cast ",
                                   e.op("linalg.index ", axis, " : index"),
                                   " : index to i64");
                     });
  };
  return record({i64, shape}, {}, emit, Operation::Cheap);
}

Value map(const char *op, Values operands, std::optional<DType> result) {
  const Type &first = operands.front()->type;
  Type type = first.with(result.value_or(first.dtype));
  return record(std::move(type), std::move(operands),
                [op](Emitter &e, const Ssas &x, const Type &type) {
                  return e.define(type, op, " ", x, " : ", x.front().type);
                });
}

Value mayFail(Value x) {
  auto emit = [](Emitter &e, const Ssas &x, const Type &) {
    e.noteCheck();
    return x[0];
  };
  Type type = x->type;
  return record(std::move(type), {std::move(x)}, emit, Operation::Cheap);
}

Value require(Value x, Value condition, const char *message) {
  auto emit = [text = join(InOperation::outermost().name, ": ", message)](
                  Emitter &e, const Ssas &x, const Type &) {
    e.noteCheck();
    e.statement("cf.assert ", e.element(x[1]), ", \"", text, "\"");
    return x[0];
  };
  Type type = x->type;
  return record(std::move(type), {std::move(x), std::move(condition)}, emit);
}

Value negate(const Value &x) {
  if (x->type.dtype == bool_)
    misuse("cannot negate ", x->type.str(), "; use logical_not");
  return x->type.isFloat() ? map("arith.negf", {x})
                           : map("arith.subi", {full(x->type, 0), x});
}

Value select(Value condition, Value a, Value b) {
  Type type = a->type;
  return record(
      std::move(type), {std::move(condition), std::move(a), std::move(b)},
      [](Emitter &e, const Ssas &x, const Type &type) {
        return e.define(type, "arith.select ", x, " : ", x[0].type, ", ", type);
      });
}

static const char *findCast(DType from, DType to) {
  bool widens = byteWidth(to) > byteWidth(from);
  if (is_floating_point(from))
    return choose(to, widens ? "arith.extf" : "arith.truncf", "arith.fptosi",
                  "");
  if (from == bool_)
    return choose(to, "arith.uitofp", "arith.extui", "");
  return choose(to, "arith.sitofp", widens ? "arith.extsi" : "arith.trunci",
                "");
}

Value cast(Value x, DType dtype) {
  DType from = x->type.dtype;
  if (from == dtype)
    return x;
  if (x->isNumber || x->isConstant)
    return makeScalar(dtype, readElement(x->data.data(), from, 0),
                      x->isConstant);
  if (dtype == bool_)
    return map(choose(from, "arith.cmpf une,", "arith.cmpi ne,", ""),
               {x, full(x->type, 0)}, bool_);
  if (byteWidth(from) == 2 && byteWidth(dtype) == 2)
    return cast(cast(std::move(x), f32), dtype);
  Type type = x->type.with(dtype);
  return record(std::move(type), {std::move(x)},
                [op = findCast(from, dtype)](Emitter &e, const Ssas &x,
                                             const Type &type) {
                  return e.define(type, op, " ", declare(x), " to ", type);
                });
}

Value rearrange(Value x, const Names &indices, const Shape &shape) {
  auto emit = [=](Emitter &e, const Ssas &x, const Type &type) {
    return e.generic(type.rank(), {{x[0], indices}}, inOrder(e.empty(type)),
                     [](const Names &elements) { return elements[0]; });
  };
  Type type = x->type.with(shape);
  return record(std::move(type), {std::move(x)}, emit, Operation::Cheap);
}

Value broadcast(Value x, const Shape &shape) {
  const Shape &from = x->type.shape;
  if (from == shape)
    return x;
  if (x->isNumber || x->isConstant)
    return record(
        x->type.with(shape), {x},
        [](Emitter &e, const Ssas &x, const Type &type) {
          return e.fill(type, e.element(x[0]));
        },
        Operation::Fill);
  Names indices;
  size_t loop = shape.size() - from.size();
  for (int64_t size : from) {
    indices.push_back(size == shape[loop] ? join("d", loop) : "0");
    ++loop;
  }
  return rearrange(std::move(x), indices, shape);
}

/// Goes by way of the coarsest shape that both refine.
static Ssa emitReshape(Emitter &e, const Ssas &operands, const Type &type) {
  Ssa x = operands[0];
  if (type.numel() == 0)
    return e.empty(type);
  const Shape &from = operands[0].type.shape, &to = type.shape;
  std::vector<Shape> merged, split;
  Shape common;
  size_t i = 0, j = 0;
  while (i < from.size() && j < to.size()) {
    merged.emplace_back(i);
    split.emplace_back(j);
    int64_t left = from[i++], right = to[j++];
    while (left != right) {
      if (left < right) {
        merged.back().push_back(i);
        left *= from[i++];
      } else {
        split.back().push_back(j);
        right *= to[j++];
      }
    }
    common.push_back(left);
  }
  // What is left are sizes of 1.
  for (; i < from.size() && !common.empty(); ++i)
    merged.back().push_back(i);
  for (; j < to.size() && !common.empty(); ++j)
    split.back().push_back(j);

  if (common != from)
    x = e.define(type.with(common), "tensor.collapse_shape ", x, " [", merged,
                 "] : ", x.type, " into ", type.with(common));
  if (common != to)
    x = e.define(type, "tensor.expand_shape ", x, " [", split,
                 "] output_shape ", to, " : ", x.type, " into ", type);
  return x;
}

Value reshape(Value x, const Shape &shape) {
  if (x->type.shape == shape)
    return x;
  return record(x->type.with(shape), {x}, emitReshape, Operation::Alias);
}

Value permute(Value x, const Axes &order) {
  if (std::ranges::is_sorted(order))
    return x;
  Names indices(order.size());
  Shape shape;
  for (int64_t axis : order) {
    indices[axis] = join("d", shape.size());
    shape.push_back(x->type.shape[axis]);
  }
  return rearrange(std::move(x), indices, shape);
}

Value flip(Value x, const Axes &axes) {
  if (axes.empty() || x->type.numel() == 0)
    return x;
  Names indices = loopNames(sequence(x->type.rank()));
  for (int64_t axis : axes)
    indices[axis] = join(x->type.shape[axis] - 1, " - d", axis);
  return rearrange(x, indices, x->type.shape);
}

Value concatenate(Values parts, int64_t axis) {
  Type type = parts.front()->type;
  std::erase_if(parts,
                [&](const Value &x) { return x->type.shape[axis] == 0; });
  if (parts.size() <= 1)
    return parts.empty() ? full(type, 0) : parts.front();
  type.shape[axis] = 0;
  for (const Value &x : parts) {
    type.shape[axis] += x->type.shape[axis];
    checkSizes(type.shape);
  }
  return record(std::move(type), std::move(parts),
                [=](Emitter &e, const Ssas &x, const Type &type) {
                  return e.define(type, "tensor.concat dim(", axis, ") ", x,
                                  " : (", typesOf(x), ") -> ", type);
                });
}

Value pad(Value x, const Shape &before, const Shape &after, Value filling) {
  Type type = x->type;
  for (int64_t axis = 0; axis < type.rank(); ++axis)
    type.shape[axis] += before[axis] + after[axis];
  if (type == x->type)
    return x;
  auto emit = [=](Emitter &e, const Ssas &x, const Type &type) {
    std::string element = e.element(x[1]);
    Ssa result = e.startOp({type}).front();
    e.write("tensor.pad ", x[0], " low", before, " high", after);
    Names position =
        mapEach(type.shape, [&](int64_t) { return e.freshName() + ": index"; });
    e.region(join(position), [&] {
      e.statement("tensor.yield ", element, " : ", elementName(type.dtype));
    });
    e.write(" : ", x[0].type, " to ", type);
    e.endOp();
    return result;
  };
  return record(std::move(type), {std::move(x), std::move(filling)}, emit);
}

Box::Box(const Shape &whole) : offsets(whole.size()), sizes(whole) {
  strides.assign(whole.size(), 1);
}

/// Adds the box's offsets to `inputs`, and returns what writes it from those.
static auto describeBox(const Box &box, Values &inputs) {
  Shape positions;
  for (const Value &offset : box.offsets) {
    positions.push_back(offset ? std::ssize(inputs) : -1);
    if (offset)
      inputs.push_back(offset);
  }
  return [=, rest = join(" ", box.sizes, " ", box.strides)](Emitter &e,
                                                            const Ssas &x) {
    auto offsetAt = [&](int64_t position) {
      return position < 0 ? "0" : e.index(x[position], /*mayBeStatic=*/true);
    };
    return join("[", mapEach(positions, offsetAt), "]", rest);
  };
}

Value slice(Value x, const Box &box, const Shape &shape) {
  Type type = x->type.with(shape);
  if (type.numel() == 0)
    return reshape(std::move(x), shape);
  Values inputs = {std::move(x)};
  auto text = describeBox(box, inputs);
  return record(
      std::move(type), std::move(inputs),
      [=](Emitter &e, const Ssas &x, const Type &type) {
        return e.define(type, "tensor.extract_slice ", x[0], text(e, x), " : ",
                        x[0].type, " to ", type);
      },
      Operation::Cheap);
}

Value update(Value x, const Box &box, Value part) {
  if (part->type.numel() == 0)
    return x;
  Type type = x->type;
  Values inputs = {std::move(x), std::move(part)};
  auto text = describeBox(box, inputs);
  return record(std::move(type), std::move(inputs),
                [=](Emitter &e, const Ssas &x, const Type &type) {
                  return e.define(type, "tensor.insert_slice ", x[1], " into ",
                                  x[0], text(e, x), " : ", x[1].type, " into ",
                                  type);
                });
}

/// All that follows the tensor of a gather or a scatter: `x` holds the op's
/// other operands, `count` of them, and then the indices.
static std::string emitAddress(Emitter &e, const Ssas &x, size_t count,
                               const std::string &attributes) {
  Names indices;
  Names types =
      mapEach(part(x, 0, count), [](const Ssa &v) { return join(v.type); });
  for (const Ssa &index : part(x, count)) {
    std::string type = join(index.type);
    type.replace(type.rfind('i'), std::string::npos, "index>");
    indices.push_back(
        e.op("arith.index_cast ", declare({index}), " to ", type));
    types.push_back(type);
  }
  return join("[", indices, "]", attributes, " : (", types, ")");
}

static std::string describeAddressing(const Addressing &at) {
  return join(" coordinates ", at.coordinates, " index_dims ", at.indexAxes);
}

Value gather(Value x, const Addressing &at, const Shape &shape) {
  Type type = x->type.with(shape);
  return record(std::move(type), chain(Values{std::move(x)}, at.indices),
                [attributes = describeAddressing(at)](Emitter &e, const Ssas &x,
                                                      const Type &type) {
                  return e.define(type, "tad.gather ", x[0],
                                  emitAddress(e, x, 1, attributes), " -> ",
                                  type);
                });
}

Value scatterAdd(Value x, const Addressing &at, Value values) {
  Type type = x->type;
  return record(std::move(type),
                chain(Values{std::move(values), std::move(x)}, at.indices),
                [attributes = describeAddressing(at)](Emitter &e, const Ssas &x,
                                                      const Type &type) {
                  return e.define(type, "tad.scatter_add ", x[0], " into ",
                                  x[1], emitAddress(e, x, 2, attributes),
                                  " -> ", type);
                });
}

Value fold(const char *op, long double identity,
           const std::vector<Indexed> &operands, const Shape &loops,
           int64_t resultRank) {
  std::vector<Names> indices =
      mapEach(operands, [](const Indexed &x) { return x.indices; });
  auto emit = [=](Emitter &e, const Ssas &x, const Type &type) {
    std::vector<Access> inputs;
    Names seen;
    for (size_t i = 0; i < x.size(); ++i) {
      inputs.push_back({x[i], indices[i]});
      seen = chain(std::move(seen), indices[i]);
    }
    // A pooling's window has no operand to give its loops their sizes.
    Names window;
    Shape windowSizes;
    for (int64_t loop = resultRank; loop < std::ssize(loops); ++loop) {
      if (std::ranges::count(seen, join("d", loop)) == 0) {
        window.push_back(join("d", loop));
        windowSizes.push_back(loops[loop]);
      }
    }
    if (!window.empty())
      inputs.push_back({e.empty(type.with(windowSizes)), window});

    const char *element = elementName(type.dtype);
    Ssa start = e.fill(type, e.constant(type.dtype, identity));
    return e.generic(
        std::ssize(loops), inputs, inOrder(start), [&](const Names &v) {
          std::string term = v[0];
          if (x.size() == 2)
            term = e.op(
                choose(type.dtype, "arith.mulf", "arith.muli", "arith.andi"),
                " ", v[0], ", ", v[1], " : ", element);
          return e.op(op, " ", v.back(), ", ", term, " : ", element);
        });
  };
  return record(operands.front().value->type.with(part(loops, 0, resultRank)),
                mapEach(operands, [](const Indexed &x) { return x.value; }),
                emit);
}

Value reduce(const char *op, long double identity, Value x, const Axes &axes) {
  if (axes.empty())
    return x;
  Axes order = chain(otherAxes(axes, x->type.rank()), axes);
  Names indices(order.size());
  Shape loops;
  for (int64_t axis : order) {
    indices[axis] = join("d", loops.size());
    loops.push_back(x->type.shape[axis]);
  }
  return fold(op, identity, {{std::move(x), indices}}, loops,
              std::ssize(order) - std::ssize(axes));
}

const char *choose(DType dtype, const char *forFloat, const char *forInteger,
                   const char *forBool) {
  if (is_floating_point(dtype))
    return forFloat;
  return dtype == bool_ ? forBool : forInteger;
}

long double extreme(DType dtype, bool isGreatest) {
  if (is_floating_point(dtype))
    return isGreatest ? HUGE_VALL : -HUGE_VALL;
  if (dtype == bool_)
    return isGreatest;
  long double bound =
      std::ldexp(1.0L, static_cast<int>(8 * byteWidth(dtype)) - 1);
  return isGreatest ? bound - 1 : -bound;
}

} // namespace tensorad::detail::prim
