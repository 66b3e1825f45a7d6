# A script that writes OUTPUT, a C++ source in which NAME is the bytes of INPUT.

file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
file(WRITE ${OUTPUT} "#include <string_view>
using namespace std::string_view_literals;
namespace mlir::tad {
extern const std::string_view ${NAME} = \"${bytes}\"sv;
}
")
