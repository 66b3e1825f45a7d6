// The `.npz` format: a ZIP archive of `.npy` files.

#include "tensorad/Arrays/Errors.h"
#include "tensorad/Arrays/Npy.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Path.h"

#define ZLIB_CONST
#include <zlib.h>

namespace mlir::tad {
using llvm::ArrayRef;
using llvm::MutableArrayRef;
using llvm::raw_ostream;
using llvm::SmallVector;
using llvm::StringRef;
namespace path = llvm::sys::path;

static constexpr StringRef localSignature = "PK\3\4";
static constexpr StringRef entrySignature = "PK\1\2";
static constexpr StringRef endSignature = "PK\5\6";
static constexpr StringRef end64LocatorSignature = "PK\6\7";
constexpr size_t end64LocatorSize = 20;
/// A field with this value has its real one in a ZIP64 record.
constexpr uint64_t seeZip64 = 0xffffffff;
constexpr uint64_t stored = 0;
constexpr uint64_t deflated = 8;

namespace {
/// Reads little-endian fields. Past the end it reads zeros and is not `ok`.
struct Cursor {
  StringRef rest;
  bool ok = true;

  StringRef take(uint64_t count) {
    ok &= count <= rest.size();
    StringRef front = rest.take_front(count);
    rest = rest.substr(front.size());
    return front;
  }
  uint64_t read(unsigned width) {
    uint64_t value = 0;
    for (uint8_t byte : llvm::reverse(take(width)))
      value = (value << 8) | byte;
    return value;
  }
  void expect(StringRef signature) {
    ok &= take(signature.size()) == signature;
  }
};

/// A member, as the archive's directory describes it.
struct Entry {
  StringRef name;
  uint64_t method = stored;
  uint64_t checksum = 0;
  uint64_t compressedSize = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
  /// The place in the directory.
  size_t index = 0;

  StringRef getArrayName() const {
    return name.ends_with(".npy") ? name.drop_back(4) : name;
  }
  /// Whether this is a folder, or a member that macOS adds to an archive.
  bool isMetadata() const {
    StringRef file = path::filename(name, path::Style::windows);
    return name.ends_with("/") || name.ends_with("\\") ||
           name.starts_with("__MACOSX/") || name.contains("/__MACOSX/") ||
           file.starts_with("._") || file == ".DS_Store";
  }
};

/// A stream that keeps only the size and the CRC of what is written. A member's
/// header needs both, and this saves holding the member in memory.
class Digest : public raw_ostream {
public:
  Digest() : raw_ostream(/*unbuffered=*/true) {}
  uint32_t getChecksum() const { return checksum; }

private:
  void write_impl(const char *data, size_t count) override {
    checksum =
        llvm::crc32(checksum, llvm::arrayRefFromStringRef({data, count}));
    size += count;
  }
  uint64_t current_pos() const override { return size; }

  uint32_t checksum = 0;
  uint64_t size = 0;
};
} // namespace

static llvm::Error makeDamageError() {
  return makeError("the archive is truncated or damaged");
}

static Entry readEntry(Cursor &directory) {
  Entry entry;
  directory.expect(entrySignature);
  directory.take(6); // Versions and flags.
  entry.method = directory.read(2);
  directory.take(4); // The time.
  entry.checksum = directory.read(4);
  entry.compressedSize = directory.read(4);
  entry.size = directory.read(4);
  uint64_t nameSize = directory.read(2);
  uint64_t extraSize = directory.read(2);
  uint64_t commentSize = directory.read(2);
  directory.take(8); // The disk and the attributes.
  entry.offset = directory.read(4);
  entry.name = directory.take(nameSize);
  for (Cursor extra{directory.take(extraSize)}; !extra.rest.empty();) {
    bool isZip64 = extra.read(2) == 1;
    Cursor record{extra.take(extra.read(2))};
    for (uint64_t *field : {&entry.size, &entry.compressedSize, &entry.offset})
      if (isZip64 && *field == seeZip64)
        *field = record.read(8);
  }
  directory.take(commentSize);
  return entry;
}

static llvm::Expected<std::vector<Entry>> readDirectory(StringRef bytes) {
  size_t endOffset = bytes.rfind(endSignature);
  Cursor end{bytes.substr(endOffset)};
  end.take(10);
  uint64_t count = end.read(2);
  end.take(4);
  uint64_t offset = end.read(4);
  if (Cursor locator{bytes.take_front(endOffset).take_back(end64LocatorSize)};
      end.ok && locator.take(4) == end64LocatorSignature) {
    locator.take(4);
    end = {bytes.substr(locator.read(8))};
    end.take(32);
    count = end.read(8);
    end.take(8);
    offset = end.read(8);
  }
  Cursor directory{bytes.substr(offset), end.ok};
  std::vector<Entry> entries;
  for (size_t i = 0; directory.ok && i < count; ++i)
    entries.emplace_back(readEntry(directory)).index = i;
  if (!directory.ok)
    return makeDamageError();
  llvm::erase_if(entries,
                 [](const Entry &entry) { return entry.isMetadata(); });
  return entries;
}

/// The folder that all members are in, with its final separator. There is one
/// when a folder of `.npy` files was zipped.
static StringRef getCommonFolder(ArrayRef<Entry> entries) {
  if (entries.empty())
    return "";
  StringRef common = entries.front().name;
  for (const Entry &entry : entries)
    common = common.take_front(llvm::mismatch(common, entry.name).first -
                               common.begin());
  return common.take_front(common.find_last_of("/\\") + 1);
}

/// `numpy.savez` writes its keyword arguments first, and then the positional
/// ones as `arr_0`, `arr_1` and so on.
static void sortAsArguments(MutableArrayRef<Entry> entries) {
  size_t folderSize = getCommonFolder(entries).size();
  auto getPosition = [&](const Entry &entry) {
    StringRef name = entry.getArrayName().substr(folderSize);
    uint64_t position = 0;
    bool isPositional =
        name.consume_front("arr_") && !name.getAsInteger(10, position);
    return isPositional ? position : std::numeric_limits<uint64_t>::max();
  };
  llvm::sort(entries, [&](const Entry &a, const Entry &b) {
    return std::pair(getPosition(a), a.index) <
           std::pair(getPosition(b), b.index);
  });
}

/// Decompresses `compressed`, which must give exactly `size` bytes.
static llvm::Expected<Array> inflateMember(StringRef compressed,
                                           uint64_t size) {
  // Deflate cannot do better, so a larger size is not worth allocating.
  constexpr uint64_t maxRatio = 1032;
  if (size / maxRatio > compressed.size())
    return makeDamageError();
  auto bytes = Array::allocate({DType::U8, {static_cast<int64_t>(size)}});
  if (!bytes)
    return bytes;
  z_stream stream{};
  int status = inflateInit2(&stream, -MAX_WBITS);
  llvm::scope_exit finish([&] { inflateEnd(&stream); });
  stream.next_in = compressed.bytes_begin();
  stream.next_out = static_cast<uint8_t *>(bytes->getData());
  while (status == Z_OK) {
    // zlib counts what is available in 32 bits.
    stream.avail_in = std::min(compressed.size() - stream.total_in, seeZip64);
    stream.avail_out = std::min(size - stream.total_out, seeZip64);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (status != Z_STREAM_END || stream.total_out != size)
    return makeDamageError();
  return bytes;
}

static llvm::Expected<Array> unpack(StringRef archive, const Entry &entry) {
  Cursor member{archive.substr(entry.offset)};
  member.expect(localSignature);
  member.take(22);
  uint64_t nameSize = member.read(2);
  member.take(nameSize + member.read(2));
  StringRef bytes = member.take(entry.compressedSize);
  if (!member.ok)
    return makeDamageError();
  Array expanded;
  if (entry.method == deflated) {
    if (llvm::Error error = inflateMember(bytes, entry.size).moveInto(expanded))
      return error;
    bytes = expanded.getBytes();
  } else if (entry.method != stored) {
    return makeError("it is compressed by a method other than deflate");
  }
  if (llvm::crc32(llvm::arrayRefFromStringRef(bytes)) != entry.checksum)
    return makeDamageError();
  return parseNpy(bytes);
}

static llvm::Expected<Array> readMember(StringRef archive, const Entry &entry) {
  llvm::Expected<Array> array = unpack(archive, entry);
  if (!array)
    return prefixError("member '" + entry.name + "'", array.takeError());
  return array;
}

llvm::Expected<std::vector<NamedArray>> parseNpz(StringRef bytes) {
  llvm::Expected<std::vector<Entry>> entries = readDirectory(bytes);
  if (!entries)
    return entries.takeError();
  sortAsArguments(*entries);
  std::vector<NamedArray> arrays;
  for (const Entry &entry : *entries) {
    llvm::Expected<Array> array = readMember(bytes, entry);
    if (!array)
      return array.takeError();
    arrays.push_back({entry.getArrayName().str(), std::move(*array)});
  }
  return arrays;
}

llvm::Expected<Array> parseNpzMember(StringRef bytes, StringRef name) {
  llvm::Expected<std::vector<Entry>> entries = readDirectory(bytes);
  if (!entries)
    return entries.takeError();
  SmallVector<StringRef> names = llvm::map_to_vector(
      *entries, [](const Entry &entry) { return entry.getArrayName(); });
  for (StringRef folder : {StringRef(), getCommonFolder(*entries)})
    if (const auto *found = llvm::find(names, (folder + name).str());
        found != names.end())
      return readMember(bytes, (*entries)[found - names.begin()]);
  return makeError("it has no array '{0}'; it has {1}", name,
                   names.empty() ? "none" : llvm::join(names, ", "));
}

template <typename... Fields>
static void writeFields(raw_ostream &os, Fields... fields) {
  (llvm::support::endian::write(os, fields, llvm::endianness::little), ...);
}

llvm::Error writeNpz(raw_ostream &os, ArrayRef<NamedArray> arrays) {
  constexpr uint16_t version = 20;
  constexpr uint16_t utf8Names = 0x800;
  // 1 January 1980, the earliest: equal arrays give equal files.
  constexpr uint32_t time = 0x00210000;
  constexpr uint16_t none = 0;
  uint64_t start = os.tell();
  std::string directoryBytes;
  llvm::raw_string_ostream directory(directoryBytes);
  for (const NamedArray &member : arrays) {
    std::string name = member.name + ".npy";
    Digest digest;
    if (llvm::Error error = writeNpy(digest, member.array))
      return error;
    auto size = static_cast<uint32_t>(digest.tell());
    auto offset = static_cast<uint32_t>(os.tell() - start);
    auto describe = [&](raw_ostream &to) {
      writeFields(to, version, utf8Names, uint16_t{stored}, time,
                  digest.getChecksum(), size, size,
                  static_cast<uint16_t>(name.size()), none);
    };
    describe(os << localSignature);
    if (llvm::Error error = writeNpy(os << name, member.array))
      return error;
    writeFields(directory << entrySignature, version);
    describe(directory);
    writeFields(directory, none, none, none, uint32_t{0}, offset);
    directory << name;
  }
  uint64_t offset = os.tell() - start;
  if (offset >= seeZip64 || !llvm::isUInt<16>(arrays.size()))
    return makeError("the arrays are too large for one .npz file; write each "
                     "to an .npy file");
  auto count = static_cast<uint16_t>(arrays.size());
  writeFields(os << directoryBytes << endSignature, none, none, count, count,
              static_cast<uint32_t>(directoryBytes.size()),
              static_cast<uint32_t>(offset), none);
  return llvm::Error::success();
}

} // namespace mlir::tad
