"""What compiling and calling raise. The messages are MLIR's diagnostics, with their lines."""


class Error(RuntimeError):
    """The base of TensorAD's errors."""


class CompileError(Error):
    """A program cannot be read, differentiated or compiled."""


class ExecutionError(Error):
    """A check failed as compiled code ran, such as that of an index."""


class CompileWarning(UserWarning):
    """The compiler's warnings and remarks about a program that it took."""
