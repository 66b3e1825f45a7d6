// The extension module `tensorad._core`. `tensorad/_core.pyi` describes it.

#include "Compiler.h"
#include "Function.h"
#include "Gil.h"
#include "NumPy.h"
#include "Xla.h"
#include "XlaThreads.h"
#include "tensorad/Arrays/Errors.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace mlir::tad::python {
using namespace nb::literals;

// An image reaches Python as plain values, which the cache can store.
using PlainSlot = std::tuple<uint8_t, std::vector<int64_t>, bool, bool>;
using PlainBorrowed = std::map<unsigned, unsigned>;
using PlainImage =
    std::tuple<nb::str, std::vector<PlainSlot>, std::vector<PlainSlot>,
               PlainBorrowed, std::vector<std::string>, nb::bytes>;

static std::vector<PlainSlot> toPlain(ArrayRef<Signature::Slot> slots) {
  std::vector<PlainSlot> plain;
  for (const auto &[type, isTensor, isDonated] : slots)
    plain.emplace_back(llvm::to_underlying(type.dtype),
                       ArrayRef(type.shape).vec(), isTensor, isDonated);
  return plain;
}

static std::vector<Signature::Slot> fromPlain(ArrayRef<PlainSlot> plain) {
  std::vector<Signature::Slot> slots;
  for (const auto &[dtype, shape, isTensor, isDonated] : plain)
    slots.push_back({{static_cast<DType>(dtype), llvm::to_vector<4>(shape)},
                     isTensor,
                     isDonated});
  return slots;
}

static PlainBorrowed toPlain(ArrayRef<BorrowedResult> borrowed) {
  PlainBorrowed plain;
  for (auto [result, argument] : borrowed)
    plain[result] = argument;
  return plain;
}

static PlainImage toPlain(const Image &image) {
  StringRef code = image.object.bytes->getBuffer();
  return {decode(image.signature.name),
          toPlain(image.signature.arguments),
          toPlain(image.signature.results),
          toPlain(image.borrowed),
          image.object.imports,
          nb::bytes(code.data(), code.size())};
}

static StringRef view(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

static Function load(const PlainImage &image,
                     std::vector<std::string> sharedLibraries, bool isForXla) {
  const auto &[name, arguments, results, places, imports, code] = image;
  CompileOptions options;
  options.sharedLibraries = std::move(sharedLibraries);
  if (isForXla)
    options.symbols = XlaThreads::getSymbols(imports);
  auto executable = Executable::load(
      {name.c_str(), fromPlain(arguments), fromPlain(results)},
      {llvm::MemoryBuffer::getMemBufferCopy(view(code)), imports}, options);
  SmallVector<BorrowedResult> borrowed;
  for (auto [result, argument] : places)
    borrowed.push_back({result, argument});
  return {takeOrRaise("CompileError", std::move(executable)),
          std::move(borrowed)};
}

/// Runs `job` without the GIL, and raises its error.
template <typename Job>
static auto runCompiler(Job job) {
  return takeOrRaise("CompileError", [&] {
    WithoutGil unlocked(WithoutGil::Exit::Waits);
    return job();
  }());
}

static nb::tuple generate(const nb::bytes &contents, const nb::bytes &name,
                          const std::string &function,
                          const std::vector<std::string> &derivatives,
                          unsigned threads, bool optimize) {
  BackEndOptions backEnd;
  backEnd.threads = threads;
  backEnd.reference = !optimize;
  Source source{view(contents), view(name)};
  std::string warnings;
  nb::list images;
  for (const Image &image : runCompiler([&] {
         return generateImages(source, function, derivatives, backEnd,
                               warnings);
       }))
    images.append(toPlain(image));
  return nb::make_tuple(images, decode(warnings));
}

static nb::tuple opt(const nb::bytes &contents, const nb::bytes &name,
                     const std::string &pipeline, bool locations) {
  Source source{view(contents), view(name)};
  std::string warnings;
  std::string text = runCompiler(
      [&] { return runPipeline(source, pipeline, locations, warnings); });
  return nb::make_tuple(decode(text), decode(warnings));
}

static std::string describeProcessor() {
  SmallVector<std::string> features;
  for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
    if (isPresent)
      features.push_back(name.str());
  llvm::sort(features);
  return llvm::sys::getHostCPUName().str() + " " + llvm::join(features, ",");
}

static unsigned getDefaultThreads() {
  BackEndOptions options;
  options.threads = 0;
  return options.getNumThreads();
}

static nb::tuple getShape(const ArrayType &type) {
  nb::list sizes;
  for (int64_t size : type.shape)
    sizes.append(size == ArrayType::dynamicSize ? nb::none() : nb::cast(size));
  return nb::tuple(sizes);
}

static std::string describe(const Function &function) {
  auto list = [](const std::vector<ArrayType> &types) {
    return llvm::join(llvm::map_range(types, std::mem_fn(&ArrayType::str)),
                      ", ");
  };
  return llvm::formatv("<tensorad.Function @{0}({1}) -> ({2})>",
                       function.getExecutable().getSignature().name,
                       list(function.getArgumentTypes()),
                       list(function.getResultTypes()));
}

/// As a Python function would return them.
static nb::object pack(const nb::list &results) {
  if (results.size() == 0)
    return nb::none();
  return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

static void bindClasses(nb::module_ &module) {
  nb::class_<ArrayType>(module, "ArrayType")
      .def_prop_ro("shape", getShape)
      .def_prop_ro("dtype",
                   [](const ArrayType &type) {
                     return getElementInfo(type.dtype).numpyName.data();
                   })
      .def("__repr__", &ArrayType::str);

  nb::class_<Function>(module, "Function", nb::is_weak_referenceable())
      .def("__call__",
           [](const Function &self, const nb::args &arguments) {
             return pack(self.call(arguments, nb::none()));
           })
      .def(
          "call",
          [](const Function &self, nb::handle arguments, nb::handle wrap) {
            return self.call(nb::tuple(arguments), wrap);
          },
          "arguments"_a, "wrap"_a = nb::none())
      .def_prop_ro("arguments", &Function::getArgumentTypes)
      .def_prop_ro("results", &Function::getResultTypes)
      .def_prop_ro("borrowed",
                   [](const Function &self) {
                     return toPlain(self.getBorrowedResults());
                   })
      // It never changes, so a copy of a model that holds one shares it.
      .def("__copy__", [](nb::object self) { return self; })
      .def("__deepcopy__", [](nb::object self, nb::handle) { return self; })
      .def("__repr__", describe);
}

} // namespace mlir::tad::python

NB_MODULE(_core, module) {
  using namespace mlir::tad::python;
  importNumPy();
  prepareForExit();
  // A framework's caches hold functions until the process ends.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = TENSORAD_VERSION;
  module.attr("PROCESSOR") = describeProcessor();
  module.attr("MOST_THREADS") = mlir::tad::BackEndOptions::mostThreads;
  bindClasses(module);
  bindXla(module);
  module.def("get_default_threads", getDefaultThreads);
  module.def("generate", generate);
  module.def("load", load, "image"_a, "shared_libraries"_a,
             "for_xla"_a = false);
  module.def("opt", opt);
}
