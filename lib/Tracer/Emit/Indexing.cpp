// Gathers, scatters, embeddings and row-sparse tables, as `tad` ops.

#include "Ops.h"

namespace tensorad::detail {

static std::string indexTypeOf(const SsaValue &x) {
  return tensorType(x.type.shape, "index");
}

static std::string castToIndex(Emitter &e, const SsaValue &x) {
  return e.op("arith.index_cast ", withTypes({x}), " to ", indexTypeOf(x));
}

/// Casts the operands from `firstIndex` on to `index`, and returns the text
/// that a gather and a scatter share: the indices, attributes and operand
/// types.
static std::string emitIndices(Emitter &e, const GatherAttrs &attrs,
                               const SsaValues &x, size_t firstIndex) {
  Strings indices, types;
  for (size_t i = 0; i < x.size(); ++i) {
    types.push_back(i < firstIndex ? join(x[i].type) : indexTypeOf(x[i]));
    if (i >= firstIndex)
      indices.push_back(castToIndex(e, x[i]));
  }
  return join("[", indices, "] coordinates ", attrs.coordinates, " index_dims ",
              attrs.indexAxes, " : (", types, ")");
}

SsaValue emitGather(Emitter &e, const GatherAttrs &attrs, const SsaValues &x,
                    const Type &type) {
  return e.define(type, "tad.gather ", x[0],
                  emitIndices(e, attrs, x, /*firstIndex=*/1), " -> ", type);
}

SsaValue emitScatterAdd(Emitter &e, const GatherAttrs &attrs,
                        const SsaValues &x, const Type &type) {
  return e.define(type, "tad.scatter_add ", x[0], " into ", x[1],
                  emitIndices(e, attrs, x, /*firstIndex=*/2), " -> ", type);
}

SsaValue emitEmbedding(Emitter &e, const EmbeddingAttrs &attrs,
                       const SsaValues &x, const Type &type) {
  Strings attributes;
  if (attrs.hasPaddingIndex)
    attributes.push_back(join("padding_idx = ", attrs.paddingIndex));
  if (attrs.scalesGradByFrequency)
    attributes.emplace_back("scale_grad_by_freq");
  return e.define(type, "tad.embedding ", x[0], "[", x[1], "] {", attributes,
                  "} : ", typesOf(x), " -> ", type);
}

SsaValue emitSparseRows(Emitter &e, const SsaValues &x, const Type &type) {
  const SsaValue &values = x[0], &rows = x[1];
  return e.define(type, "tad.sparse_rows ", values, " at ",
                  castToIndex(e, rows), " : ", values.type, ", ",
                  indexTypeOf(rows), " -> ", type);
}

SsaValues emitUnpackRows(Emitter &e, const SsaValue &table) {
  Type values = table.type;
  values.shape[0] = dynamicSize;
  SsaValues results = e.startOp({{i64, dynamicSize}, values});
  e.write("tad.unpack_rows ", withTypes({table}), " -> ", typesOf(results));
  e.endOp();
  return results;
}

} // namespace tensorad::detail
