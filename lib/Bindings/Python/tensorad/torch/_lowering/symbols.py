"""Evaluates the sympy expressions in which PyTorch writes dynamic sizes."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import torch

from tensorad import _ir as ir

from .scalars import OPERATORS

# By the name of the expression's class. Those of two operands take any number.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "Max": torch.sym_max,
    "Min": torch.sym_min,
    "And": operator.and_,
    "Or": operator.or_,
    "Not": torch.sym_not,
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    "Where": torch.sym_ite,
    "ToFloat": torch.sym_float,
    "Abs": operator.abs,
    "Identity": operator.pos,
    "RoundToInt": round,
    "TruncToInt": math.trunc,
    "OpaqueUnaryFn_sqrt": torch._sym_sqrt,
    "BitwiseFn_bitwise_and": operator.and_,
    "BitwiseFn_bitwise_or": operator.or_,
    **dict.fromkeys(("FloorDiv", "CleanDiv"), operator.floordiv),
    **dict.fromkeys(("Mod", "PythonMod"), operator.mod),
    **dict.fromkeys(("IntTrueDiv", "FloatTrueDiv"), operator.truediv),
    **dict.fromkeys(("Pow", "PowByNatural", "FloatPow"), operator.pow),
    **dict.fromkeys(("floor", "FloorToInt"), math.floor),
    **dict.fromkeys(("ceiling", "CeilToInt"), math.ceil),
}
SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


class Symbols:
    """The values that a function has for PyTorch's symbols, or for expressions of them."""

    def __init__(self, outer: "Symbols | None" = None) -> None:
        self.values: dict[Any, Any] = dict(outer.values) if outer else {}

    def knows(self, number: Any) -> bool:
        if not isinstance(number, SYMBOLIC):
            return True
        return self.can_evaluate(number.node.expr)

    def can_evaluate(self, expression: Any) -> bool:
        if expression in self.values:
            return True
        return not expression.is_Symbol and all(map(self.can_evaluate, expression.args))

    def bind(self, number: Any, value: Any) -> None:
        """Also solves for a lone symbol, as in the size 2 * s0 + 1."""
        expression = number.node.expr
        self.values[expression] = value
        if isinstance(number, torch.SymInt):
            offset, term = expression.as_coeff_Add()
            scale, symbol = term.as_coeff_Mul()
            if symbol.is_Symbol and scale.is_Integer and symbol not in self.values:
                self.values[symbol] = (value - int(offset)) // int(scale)

    def get(self, number: Any) -> Any:
        """A Python number, or a scalar."""
        return self.evaluate(number.node.expr) if isinstance(number, SYMBOLIC) else number

    def evaluate(self, expression: Any) -> Any:
        if expression.is_Number:
            return int(expression) if expression.is_Integer else float(expression)
        if expression in self.values:
            return self.values[expression]
        name = type(expression).__name__
        if name in ("BooleanTrue", "BooleanFalse"):
            return bool(expression)
        if name not in FUNCTIONS:
            raise NotImplementedError(f"it needs {expression}, which the inputs do not give")
        function, operands = OPERATORS[FUNCTIONS[name]], list(map(self.evaluate, expression.args))
        return (
            function(*operands)
            if len(operands) == 1 or name == "Where"
            else reduce(function, operands)
        )

    def get_size(self, size: Any) -> ir.Size:
        # A product with a fraction, such as s0 / 2, is whole though it is computed in floats.
        value = self.get(size)
        return ir.cast(value, ir.index) if isinstance(value, ir.Value) else int(value)
