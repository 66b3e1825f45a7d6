"""Modules, functions, blocks and constants, and the two functions that append an op."""

import math
import re
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count

from .types import ElementType, Type, index
from .values import Number, Value

# MLIR writes these floats only as bits: infinity, its negative, and a NaN.
NOT_FINITE = {
    "f16": ("0x7C00", "0xFC00", "0x7E00"),
    "bf16": ("0x7F80", "0xFF80", "0x7FC0"),
    "f32": ("0x7F800000", "0xFF800000", "0x7FC00000"),
    "f64": ("0x7FF0000000000000", "0xFFF0000000000000", "0x7FF8000000000000"),
}


def quote(text: str) -> str:
    """A string literal, which is also a symbol's name after `@`."""
    data = text.encode(errors="backslashreplace")
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda c: b"\\%02X" % c[0][0], data).decode() + '"'


def join(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def join_types(values: Iterable[Value]) -> str:
    return join(value.type for value in values)


class Block:
    """In text it is its ops, in braces, after a header with its `arguments`."""

    def __init__(self, parent: "Block | None") -> None:
        self.arguments: list[Value] = []
        self.lines: list[str] = []
        self.indent: str = parent.indent + "  " if parent else "  "
        # A function's constants stand at its start.
        self.entry: Block = parent.entry if parent else self
        self.constants: list[str] = []
        # The results of the pure ops that dominate the end of the block, by their text.
        self.known: ChainMap[str, Value] = parent.known.new_child() if parent else ChainMap()

    @property
    def signature(self) -> str:
        return join(f"{argument}: {argument.type}" for argument in self.arguments)

    @property
    def body(self) -> str:
        """Without the header, for an op that names the arguments itself."""
        return "\n".join(["{", *self.constants, *self.lines, self.indent[2:] + "}"])

    def __str__(self) -> str:
        header = f"\n{self.indent[2:]}^bb0({self.signature}):" if self.arguments else ""
        return "{" + header + self.body[1:]


@dataclass(frozen=True)
class Function:
    """In text it is its symbol."""

    name: str
    results: list[Type]

    def __str__(self) -> str:
        is_plain = re.fullmatch(r"[A-Za-z_]\w*", self.name, re.ASCII)
        return "@" + (self.name if is_plain else quote(self.name))


class Module:
    """Ops go to the module of the innermost `with`, in this thread."""

    block: Block

    def __init__(self) -> None:
        self.definitions: list[str] = []
        # For a caller that defines a function once, and calls it many times.
        self.cache: dict[Hashable, Function] = {}
        self.location = ""
        self.numbers = count()
        self.aliases: dict[str, str] = {}
        self.symbols: set[str] = set()
        self.block = Block(None)

    def __enter__(self) -> "Module":
        self.token = current_module.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        current_module.reset(self.token)

    def __str__(self) -> str:
        aliases = (f"{name} = {attribute}" for attribute, name in self.aliases.items())
        return "\n".join([*aliases, *self.definitions, ""])

    def alias(self, prefix: str, attribute: str) -> str:
        return self.aliases.setdefault(attribute, f"#{prefix}{len(self.aliases)}")

    def reserve_symbol(self, name: str) -> str:
        """`name`, with a number if it is taken."""
        while name in self.symbols:
            name = f"{name}_{next(self.numbers)}"
        self.symbols.add(name)
        return name

    def name_value(self) -> str:
        return f"%{next(self.numbers)}"


current_module: ContextVar[Module] = ContextVar("current_module")
get_module = current_module.get


@contextmanager
def located(file: str, line: int, column: int = 1) -> Iterator[None]:
    """Gives the ops that are made meanwhile that location."""
    module = get_module()
    outer = module.location
    module.location = f" loc({module.alias('loc', f'loc({quote(file)}:{line}:{column})')})"
    try:
        yield
    finally:
        module.location = outer


def make_value(name: str, type: Type) -> Value:
    if type.shape is None:
        return Value(name, type.element, None)
    shape = (
        op(f"tensor.dim {name}, {constant(dim, index)} : {type}", index) if size is None else size
        for dim, size in enumerate(type.shape)
    )
    return Value(name, type.element, tuple(shape))


def emit(text: str, *results: Type | ElementType) -> list[Value]:
    """Appends an op. `text` is what follows its `=`, and `results` are its results' types."""
    module = get_module()
    names = [module.name_value() for _ in results]
    assignment = f"{join(names)} = " if names else ""
    module.block.lines.append(f"{module.block.indent}{assignment}{text}{module.location}")
    types = (type if isinstance(type, Type) else Type(type) for type in results)
    return list(map(make_value, names, types))


def op(text: str, result: Type | ElementType) -> Value:
    """Appends an op with one result and no effect. Equal ops with a scalar result are made once."""
    if isinstance(result, Type) and result.shape is not None:
        return emit(text, result)[0]
    known = get_module().block.known
    key = text + (result.element if isinstance(result, Type) else result).kind
    if key not in known:
        known[key] = emit(text, result)[0]
    return known[key]


@contextmanager
def enter(block: Block, arguments: Sequence[Type | ElementType]) -> Iterator[Block]:
    module = get_module()
    outer, module.block = module.block, block
    try:
        for type in arguments:
            type = type if isinstance(type, Type) else Type(type)
            block.arguments.append(make_value(module.name_value(), type))
        yield block
    finally:
        module.block = outer


@contextmanager
def region(*arguments: Type | ElementType) -> Iterator[Block]:
    """Collects ops in a block, whose text then goes into that of the op that holds it."""
    with enter(Block(get_module().block), arguments) as block:
        yield block


def terminate(name: str, values: Sequence[Value]) -> None:
    emit(f"{name} {join(values)} : {join_types(values)}" if values else name)


def function(
    name: str,
    arguments: Sequence[Type],
    body: Callable[..., Sequence[Value]],
    *,
    public: bool = False,
) -> Function:
    """Defines a function, also while another is being built. `body` sees no value of that one."""
    module = get_module()
    name = module.reserve_symbol(name)
    with enter(Block(None), [type.forget_sizes() for type in arguments]) as block:
        results = body(*block.arguments)
        terminate("return", results)
    defined = Function(name, [result.type.forget_sizes() for result in results])
    header = f"{'' if public else 'private '}{defined}({block.signature})"
    module.definitions.append(f"func.func {header} -> ({join(defined.results)}) {block.body}")
    return defined


def call(callee: Function, *arguments: Value, **rules: Function) -> list[Value]:
    """With any of the rules `jvp`, `forward` and `backward`, it is a `tad.custom_call`."""
    named = "".join(
        f" {key} {rules[key]}" for key in ("jvp", "forward", "backward") if key in rules
    )
    name = "tad.custom_call" if rules else "func.call"
    type = f"({join_types(arguments)}) -> ({join(callee.results)})"
    return emit(f"{name} {callee}({join(arguments)}){named} : {type}", *callee.results)


def format_float(number: float, element: ElementType) -> str:
    if not math.isfinite(number):
        return NOT_FINITE[element.name][2 if math.isnan(number) else number < 0]
    digits, e, exponent = repr(number).partition("e")
    return f"{digits}{'' if '.' in digits else '.0'}{e}{exponent}"


def define_constant(text: str, type: Type) -> Value:
    module = get_module()
    entry, key = module.block.entry, text + type.element.kind
    if key not in entry.known:
        entry.known[key] = value = make_value(module.name_value(), type)
        entry.constants.append(f"  {value} = {text}")
    return entry.known[key]


def constant(number: Number, element: ElementType) -> Value:
    """A scalar. An integer that does not fit wraps."""
    if element.is_complex:
        parts = complex(number).real, complex(number).imag
        literals = (f"{format_float(part, element.real)} : {element.real}" for part in parts)
        text = f"complex.constant [{join(literals)}] : {element}"
    elif element.is_float:
        text = f"arith.constant {format_float(float(number.real), element)} : {element}"
    elif element.kind == "bool":
        text = f"arith.constant {'true' if number else 'false'}"
    else:
        half = 1 << element.bits - 1
        text = f"arith.constant {(int(number.real) + half) % (2 * half) - half} : {element}"
    return define_constant(text, Type(element))


def splat(number: float, type: Type) -> Value:
    """A tensor of static shape, and of floats or complex numbers, that is `number` everywhere."""
    literal = format_float(float(number), type.element.real)
    literal = f"({literal}, 0.0)" if type.element.is_complex else literal
    return define_constant(f"arith.constant dense<{literal}> : {type}", type)


def dense(data: bytes, element: ElementType, shape: Sequence[int]) -> Value:
    """A tensor with these elements: little-endian, in row-major order, and a byte for a boolean."""
    type = Type(element, tuple(shape))
    if not data:
        literal = ""
    elif element.kind == "bool":
        # Releases of MLIR disagree on how booleans are packed in hexadecimal.
        items = ["true" if byte else "false" for byte in data]
        for size in reversed(shape):
            items = [f"[{join(items[i : i + size])}]" for i in range(0, len(items), size)]
        literal = items[0]
    else:
        literal = f'"0x{data.hex()}"'
    return define_constant(f"arith.constant dense<{literal}> : {type}", type)
