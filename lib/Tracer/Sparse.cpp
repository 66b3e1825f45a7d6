// Embeddings, and gradients that are stored as rows.

#include "Evaluate.h"
#include "Indexing.h"

namespace tensorad {
using namespace detail;

static Value makeSparse(const Type &type, Value values, Value rows) {
  auto emit = [](Emitter &e, const Ssas &x, const Type &type) {
    const char *indices = "tensor<?xindex>";
    std::string ids =
        e.op("arith.index_cast ", declare({x[1]}), " to ", indices);
    return e.define(type, "tad.sparse_rows ", x[0], " at ", ids, " : ",
                    x[0].type, ", ", indices, " -> ", type);
  };
  Value table = record(type, {std::move(values), std::move(rows)}, emit,
                       Operation::SparseRows);
  table->isSparse = true;
  return table;
}

static Type withRows(Type type, int64_t count) {
  type.shape[0] = count;
  return type;
}

/// The stored values of `table`, and then their rows.
static Values unpackRows(const Value &table) {
  std::unique_lock lock(graphMutex());
  if (table->op && table->op->kind == Operation::SparseRows)
    return table->inputs;
  lock.unlock();
  Types types = {{i64, dynamicSize}, withRows(table->type, dynamicSize)};
  auto emit = [=](Emitter &e, const Ssas &x, const Type &) {
    Ssas results = e.startOp(types);
    e.write("tad.unpack_rows ", declare(x), " -> ", types);
    e.endOp();
    return results;
  };
  Values both = recordMany({emit}, types, {table});
  return {both[1], both[0]};
}

Values detail::compact(Values values) {
  std::vector<Values> stored = mapEach(values, [](const Value &x) {
    return x->isSparse ? unpackRows(x) : Values{x};
  });
  Values roots;
  for (const Values &each : stored)
    roots = chain(std::move(roots), each);
  evaluate(std::move(roots));
  for (size_t i = 0; i < values.size(); ++i)
    if (values[i]->isSparse)
      values[i] = makeSparse(values[i]->type, stored[i][0], stored[i][1]);
  return values;
}

Value detail::emptyRows(const Type &type) {
  Buffer none = Buffer::allocate({i64, 0});
  return makeSparse(type, makeData(withRows(type, dynamicSize), none),
                    makeData({i64, dynamicSize}, none));
}

/// The values of a sparse tensor, or its rows.
static Tensor readStored(const Tensor &x, size_t which) {
  if (!x.is_sparse())
    misuse("the tensor ", typeOf(x).str(), " is not sparse");
  Value table = valueOf(x);
  Values stored = unpackRows(table);
  evaluate(stored);
  const Node &chosen = *stored[which];
  if (chosen.isDifferentiated())
    return x.index_select(0, readStored(x, 1));
  return makeTensor(
      makeData(withRows(chosen.type, chosen.data.rows), chosen.data));
}

bool Tensor::is_sparse(Location at) const {
  InOperation inside("is_sparse", at);
  return valueOf(*this)->isSparse;
}

Tensor Tensor::values(Location at) const {
  InOperation inside("values", at);
  return readStored(*this, 0);
}

Tensor Tensor::indices(Location at) const {
  InOperation inside("indices", at);
  return readStored(*this, 1);
}

Tensor Tensor::to_dense(Location at) const {
  return Op("to_dense", at,
            *this)([](const Tensor &x) { return alias({valueOf(x)}); });
}

static Value lookUp(const Tensor &table, const Tensor &ids,
                    const EmbeddingOptions &options) {
  if (table.ndim() == 0)
    misuse("the table ", typeOf(table).str(), " has no rows");
  int64_t rows = table.size(0);
  checkPositions(ids, 0, rows, "id");
  Names attributes;
  if (std::optional<int64_t> padding = options.padding_idx) {
    if (*padding < -rows || *padding >= rows)
      misuse("padding_idx ", *padding, " is out of range for a table of shape ",
             table.shape());
    attributes.push_back(join("padding_idx = ", *padding));
  }
  if (options.scale_grad_by_freq)
    attributes.emplace_back("scale_grad_by_freq");
  auto emit = [=](Emitter &e, const Ssas &x, const Type &type) {
    return Ssas{e.define(type, "tad.embedding ", x[0], "[", x[1], "] {",
                         attributes, "} : ", typesOf(x), " -> ", type)};
  };
  auto readsOnlyRows = [isSparse = options.sparse](size_t) { return isSparse; };
  return record({emit, Operation::Costly, 1, readsOnlyRows},
                {table.dtype(), chain(ids.shape(), part(table.shape(), 1))},
                {valueOf(table), valueOf(ids)});
}

Tensor embedding(const Tensor &table, const Tensor &ids,
                 const EmbeddingOptions &options, Location at) {
  if (table.defined() && ids.defined() && !table.is_floating_point() &&
      ids.is_floating_point())
    return embedding(ids, table, options, at);
  return Op("embedding", at, table, ids)
      .with(options)([&](const Tensor &table, const Tensor &ids) {
        return lookUp(table, ids, options);
      });
}

} // namespace tensorad
