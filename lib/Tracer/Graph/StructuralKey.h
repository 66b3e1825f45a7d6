// The key under which a function's compiled code is cached.

#ifndef TENSORAD_LIB_TRACER_GRAPH_STRUCTURALKEY_H
#define TENSORAD_LIB_TRACER_GRAPH_STRUCTURALKEY_H

#include "Function.h"

#include <string>

namespace tensorad::detail {

/// Encodes all of `function` but its source locations as bytes: each opcode,
/// attribute, type and edge, the results, and the functions nested in it.
///
/// The encoding loses nothing, so two functions with equal keys emit the same
/// text. A hash table hashes these bytes and compares them on a hit, so a
/// collision of hashes cannot return the wrong code. No key is a prefix of
/// another, so the caller may append to it.
std::string getStructuralKey(const Function &function);

} // namespace tensorad::detail

#endif // TENSORAD_LIB_TRACER_GRAPH_STRUCTURALKEY_H
