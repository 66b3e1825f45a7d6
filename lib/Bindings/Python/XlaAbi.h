// The part of the C interface of XLA's FFI that is used here. It is a stable
// ABI, so declaring it here spares the build a dependence on jaxlib. The layout
// is that of version 0.3 of `xla/ffi/api/c_api.h`. XLA only appends to a struct
// in later versions, and refuses a handler whose version it no longer serves.

#ifndef TENSORAD_LIB_BINDINGS_PYTHON_XLAABI_H
#define TENSORAD_LIB_BINDINGS_PYTHON_XLAABI_H

#include <cstddef>
#include <cstdint>

// XLA's enumerations have the size of an `int`.
// NOLINTBEGIN(performance-enum-size)
namespace mlir::tad::python::xla {

struct Error;
struct Context;

enum class ExtensionKind : int { Metadata = 1 };
enum class ErrorCode : int { NotFound = 5, Aborted = 10, Internal = 13 };
enum class Stage : int { Instantiate = 0 };
enum class AttributeKind : int { String = 4 };

struct Extension {
  size_t size;
  ExtensionKind kind;
  Extension *next;
};

/// The first member of most structs.
struct Header {
  size_t size;
  Extension *extensions = nullptr;
};

struct Version {
  Header header = {sizeof(Version)};
  int major = 0;
  int minor = 3;
};

struct TypeId {
  int64_t value = 0;
};

struct TypeInfo {
  Header header = {sizeof(TypeInfo)};
  void (*destroy)(void *object);
};

/// What a handler says of itself, when it is called with this extension.
struct Metadata {
  size_t size;
  Version version;
  uint32_t traits;
  TypeId stateType;
};

struct MetadataExtension {
  Extension base;
  Metadata *metadata;
};

struct ErrorRequest {
  Header header = {sizeof(ErrorRequest)};
  const char *message;
  ErrorCode code;
};

struct DestroyRequest {
  Header header = {sizeof(DestroyRequest)};
  Error *error;
};

/// Has a thread of XLA's pool call `task(data)`.
struct TaskRequest {
  Header header = {sizeof(TaskRequest)};
  Context *context;
  void (*task)(void *data);
  void *data;
};

/// Sets or gets the object that an executable keeps for one call in it.
struct StateRequest {
  Header header = {sizeof(StateRequest)};
  Context *context;
  Stage stage = Stage::Instantiate;
  TypeId *type;
  void *state = nullptr;
};

struct Api {
  Header header;
  Version version;
  const void *internal;
  Error *(*createError)(ErrorRequest *request);
  void (*getErrorMessage)();
  void (*destroyError)(DestroyRequest *request);
  void (*unused[4])();
  Error *(*setState)(StateRequest *request);
  Error *(*getState)(StateRequest *request);
  void (*deviceMemory[2])();
  Error *(*scheduleTask)(TaskRequest *request);
};

struct Buffer {
  Header header;
  int elementType;
  void *data;
  int64_t rank;
  const int64_t *sizes;
};

struct Buffers {
  Header header;
  int64_t count;
  const int *kinds;
  Buffer *const *buffers;
};

struct String {
  const char *data;
  size_t size;
};

struct Attributes {
  Header header;
  int64_t count;
  const AttributeKind *kinds;
  String *const *names;
  void *const *values;
};

struct CallFrame {
  Header header;
  const Api *api;
  Context *context;
  Stage stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

} // namespace mlir::tad::python::xla
// NOLINTEND(performance-enum-size)

#endif // TENSORAD_LIB_BINDINGS_PYTHON_XLAABI_H
