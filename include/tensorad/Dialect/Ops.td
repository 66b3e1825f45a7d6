#ifndef TENSORAD_DIALECT_OPS_TD
#define TENSORAD_DIALECT_OPS_TD

include "tensorad/Dialect/LevelOps.td"
include "tensorad/Dialect/DerivativeOps.td"
include "tensorad/Dialect/IndexingOps.td"
include "tensorad/Dialect/EmbeddingOps.td"

#endif // TENSORAD_DIALECT_OPS_TD
