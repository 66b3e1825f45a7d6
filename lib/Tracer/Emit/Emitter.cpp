#include "Emitter.h"
#include "Tracer/Graph/Function.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace tensorad::detail {

constexpr char locationMarker = '\1';

Types typesOf(const Ssas &values) {
  return mapEach(values, [](const Ssa &value) { return value.type; });
}

std::string declare(const Ssas &values) {
  return values.empty() ? "" : join(values, " : ", typesOf(values));
}

Names loopNames(const Shape &loops) {
  return mapEach(loops, [](int64_t loop) { return join("d", loop); });
}

static void appendHex(std::string &text, unsigned char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  text += digits[byte / digits.size()];
  text += digits[byte % digits.size()];
}

static void appendLocation(std::string &text, Location at) {
  if (!at.file) {
    text += " loc(unknown)";
    return;
  }
  text += " loc(\"";
  for (char c : std::string_view(at.file)) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ')
      appendHex(text += '\\', c);
    else
      text += c;
  }
  text += join("\":", at.line, ":1)");
}

std::string Listing::withLocations() const {
  std::string result;
  auto next = locations.begin();
  for (char c : text) {
    if (c == locationMarker)
      appendLocation(result, *next++);
    else
      result += c;
  }
  return result;
}

static std::string formatElement(DType dtype, long double value) {
  alignas(double) unsigned char bytes[sizeof(double)];
  writeElement(bytes, dtype, 0, value);
  value = readElement(bytes, dtype, 0);
  if (dtype == bool_)
    return value != 0 ? "true" : "false";
  if (!is_floating_point(dtype))
    return join(static_cast<int64_t>(value));
  std::string text;
  if (!std::isfinite(value)) {
    text = "0x";
    for (size_t i = byteWidth(dtype); i-- > 0;)
      appendHex(text, bytes[i]);
    return text;
  }
  char digits[32];
  text.assign(
      digits,
      std::to_chars(digits, std::end(digits), static_cast<double>(value)).ptr);
  // MLIR needs a point.
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string Emitter::freshName() { return join("%", numNames++); }

Ssas Emitter::freshValues(const Types &types) {
  return mapEach(types,
                 [&](const Type &type) { return Ssa{freshName(), type}; });
}

void Emitter::startLine() { listing.text.append(2 * indent, ' '); }

Ssas Emitter::startOp(const Types &results) {
  Ssas values = freshValues(results);
  startLine();
  write(values, values.empty() ? "" : " = ");
  return values;
}

void Emitter::endOp() {
  listing.text += locationMarker;
  listing.text += '\n';
  listing.locations.push_back(at);
}

void Emitter::region(const std::string &label, FunctionRef<void()> body) {
  write(" {\n");
  if (!label.empty()) {
    startLine();
    write("^bb0(", label, "):\n");
  }
  ++indent;
  body();
  --indent;
  startLine();
  write("}");
}

Ssas Emitter::expand(const Function &function, const Ssas &arguments) {
  checkStack(InOperation::outermost());
  Location outer = at;
  std::vector<Ssas> values;
  values.reserve(function.body.size());
  auto valueAt = [&](size_t position) { return values[position].front(); };
  for (const Function::Instruction &step : function.body) {
    at = step.at.file ? step.at : outer;
    if (!batches.empty() && !contains(step.type.shape, dynamicSize))
      checkSizes(chain(batches, step.type.shape));
    if (step.op)
      values.push_back(
          step.op->emit(*this, mapEach(step.inputs, valueAt), step.type));
    else if (step.inputs.empty())
      values.push_back({arguments[step.number]});
    else
      values.push_back({values[step.inputs.front()][step.number]});
  }
  at = outer;
  return mapEach(function.results, valueAt);
}

Ssas Emitter::expandDifferentiated(const Function &function,
                                   const Ssas &arguments) {
  ++numOpenDerivatives;
  Ssas results = expand(function, arguments);
  --numOpenDerivatives;
  return results;
}

Ssas Emitter::expandBatched(const Function &function, const Ssas &arguments,
                            int64_t size) {
  batches.push_back(size);
  Ssas results = expand(function, arguments);
  batches.pop_back();
  return results;
}

Ssa Emitter::literal(const Type &type, const Buffer &data) {
  if (type.rank() == 0) {
    std::string text =
        formatElement(type.dtype, readElement(data.data(), type.dtype, 0));
    return {op("arith.constant dense<", text, "> : ", type), type, text};
  }
  if (type.numel() == 0)
    return empty(type);
  std::string text;
  for (size_t i = 0, count = type.bytes(); i < count; ++i)
    appendHex(text, static_cast<const unsigned char *>(data.data())[i]);
  if (type.dtype != bool_)
    return define(type, "arith.constant dense<\"0x", text, "\"> : ", type);
  // Here a bool is a byte, and in MLIR's attributes a bit.
  std::string wide = join(type);
  wide.replace(wide.size() - 2, 1, "8");
  std::string bytes = op("arith.constant dense<\"0x", text, "\"> : ", wide);
  return define(type, "arith.trunci ", bytes, " : ", wide, " to ", type);
}

static std::string scalarConstant(DType dtype, const std::string &literal) {
  return dtype == bool_
             ? join("arith.constant ", literal)
             : join("arith.constant ", literal, " : ", elementName(dtype));
}

std::string Emitter::constant(DType dtype, long double value) {
  return op(scalarConstant(dtype, formatElement(dtype, value)));
}

std::string Emitter::element(const Ssa &x) {
  return x.literal.empty() ? op("tensor.extract ", x, "[] : ", x.type)
                           : op(scalarConstant(x.type.dtype, x.literal));
}

std::string Emitter::index(const Ssa &x, bool mayBeStatic) {
  if (x.literal.empty())
    return op("arith.index_cast ", element(x), " : ", elementName(x.type.dtype),
              " to index");
  return mayBeStatic ? x.literal : op("arith.constant ", x.literal, " : index");
}

Ssa Emitter::empty(const Type &type) {
  return define(type, "tensor.empty() : ", type);
}

Ssa Emitter::fill(const Type &type, const std::string &element) {
  return define(type, "linalg.fill ins(", element, " : ",
                elementName(type.dtype), ") outs(", declare({empty(type)}),
                ") -> ", type);
}

Ssa Emitter::generic(int64_t numLoops, const std::vector<Access> &inputs,
                     const Access &output,
                     FunctionRef<std::string(const Names &)> body) {
  Names loops = loopNames(sequence(numLoops)), maps, elements, parameters;
  auto add = [&](const Access &access) {
    maps.push_back(join("affine_map<(", loops, ") -> (", access.indices, ")>"));
    elements.push_back(freshName());
    parameters.push_back(
        join(elements.back(), ": ", elementName(access.tensor.type.dtype)));
  };
  std::ranges::for_each(inputs, add);
  add(output);
  auto kindOf = [&](const std::string &loop) {
    return std::ranges::count(output.indices, loop) ? "\"parallel\""
                                                    : "\"reduction\"";
  };

  const Type &type = output.tensor.type;
  Ssa result = startOp({type}).front();
  write("linalg.generic {indexing_maps = [", maps, "], iterator_types = [",
        mapEach(loops, kindOf), "]}");
  if (!inputs.empty())
    write(" ins(",
          declare(mapEach(inputs, [](const Access &x) { return x.tensor; })),
          ")");
  write(" outs(", declare({output.tensor}), ")");
  region(join(parameters), [&] {
    statement("linalg.yield ", body(elements), " : ", elementName(type.dtype));
  });
  write(" -> ", type);
  endOp();
  return result;
}

std::pair<std::string, bool> Emitter::symbolFor(const void *key) {
  size_t number = std::ranges::find(symbolKeys, key) - symbolKeys.begin();
  bool isNew = number == symbolKeys.size();
  if (isNew)
    symbolKeys.push_back(key);
  return {join("@custom", number), isNew};
}

void Emitter::defineFunction(const std::string &heading,
                             const Types &parameters,
                             const std::vector<bool> &isDonated,
                             bool passesScalars,
                             FunctionRef<Ssas(const Ssas &)> body) {
  Listing outer = std::exchange(listing, {});
  size_t outerIndent = std::exchange(indent, 0);
  auto isScalar = [&](const Ssa &x) {
    return passesScalars && x.type.rank() == 0;
  };
  auto passedType = [&](const Ssa &x) {
    return isScalar(x) ? elementName(x.type.dtype) : join(x.type);
  };
  Ssas arguments = freshValues(parameters);
  Names resultTypes;
  region("", [&] {
    Ssas results = body(mapEach(arguments, [&](const Ssa &x) {
      return isScalar(x) ? wrap(x.type.dtype, x.name) : x;
    }));
    resultTypes = mapEach(results, passedType);
    statement("return ",
              mapEach(results,
                      [&](const Ssa &y) {
                        return isScalar(y) ? element(y) : y.name;
                      }),
              results.empty() ? "" : " : ", resultTypes);
  });
  endOp();

  Names declarations;
  for (size_t i = 0; i < arguments.size(); ++i)
    declarations.push_back(
        join(arguments[i], ": ", passedType(arguments[i]),
             i < isDonated.size() && isDonated[i] ? " {tad.donated}" : ""));
  module.text += join("func.func ", heading, "(", declarations, ") -> (",
                      resultTypes, ")", listing.text);
  module.locations = chain(std::move(module.locations), listing.locations);
  listing = std::move(outer);
  indent = outerIndent;
}

void Emitter::defineHelper(const std::string &symbol, const Types &parameters,
                           FunctionRef<Ssas(const Ssas &)> body) {
  ++numOpenDerivatives;
  defineFunction("private " + symbol, parameters, {}, /*passesScalars=*/false,
                 body);
  --numOpenDerivatives;
}

Listing Emitter::emit(const Function &function,
                      const std::vector<bool> &isDonated, bool isExported) {
  Emitter emitter;
  emitter.at = InOperation::outermost().at;
  emitter.numOpenDerivatives = isExported;
  emitter.defineFunction("@main", function.parameters, isDonated, !isExported,
                         [&](const Ssas &arguments) {
                           return emitter.expand(function, arguments);
                         });
  return std::move(emitter.module);
}

} // namespace tensorad::detail
