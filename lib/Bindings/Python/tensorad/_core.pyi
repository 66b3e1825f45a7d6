from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, final

VERSION: str
PROCESSOR: str
MOST_THREADS: int
XLA_HANDLER: dict[str, Any]
XLA_TYPE: Any

# A function's machine code and signature, as plain values.
_Image: TypeAlias = tuple[Any, ...]

@final
class ArrayType:
    """The type of an argument or of a result. A scalar has the shape `()`."""

    @property
    def shape(self) -> tuple[int | None, ...]:
        """A dynamic size is `None`."""

    @property
    def dtype(self) -> str:
        """NumPy's name, such as `float32`."""

@final
class Function:
    """Compiled code. Any number of threads may call it at once."""

    def __call__(self, *arguments: Any) -> Any:
        """Takes DLPack arrays, numbers and lists. Gives a NumPy array, or a tuple of several."""

    def call(self, arguments: Iterable[Any], wrap: Callable[[Any], Any] | None = None) -> list[Any]:
        """Gives a list. With `wrap`, a result is `wrap(capsule)` of a DLPack capsule."""

    def __copy__(self) -> Function: ...
    def __deepcopy__(self, memo: Any, /) -> Function: ...
    @property
    def arguments(self) -> list[ArrayType]: ...
    @property
    def results(self) -> list[ArrayType]: ...
    @property
    def borrowed(self) -> dict[int, int]:
        """For each result that is the very object of an argument, that argument's position."""

@final
class XlaTarget:
    """While it lives, XLA can make an executable that calls `function` by `key`."""

    def __init__(self, key: str, function: Function, /) -> None: ...

def get_default_threads() -> int: ...
def generate(
    contents: bytes,
    name: bytes,
    function: str,
    derivatives: Sequence[str],
    threads: int,
    optimize: bool,
    /,
) -> tuple[list[_Image], str]: ...
def load(image: _Image, shared_libraries: Sequence[str], for_xla: bool = False) -> Function:
    """With `for_xla`, large kernels run on the threads of the XLA executable that calls it."""

def opt(contents: bytes, name: bytes, pipeline: str, locations: bool, /) -> tuple[str, str]: ...
