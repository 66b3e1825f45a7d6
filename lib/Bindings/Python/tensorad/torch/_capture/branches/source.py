"""Reads, in the model's source, what the statement that tests a value does with the answer."""

import ast
import dis
import inspect
import linecache
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import FrameType
from typing import Any

import torch

# With one of these, a test asks for more than one truth value.
COMPOUND = (ast.BoolOp, ast.IfExp, ast.Not, ast.comprehension, ast.Lambda, ast.NamedExpr)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass
class Branch:
    """The way that a trace takes."""

    test: ast.expr  # Without its leading `not`s.
    answer: bool
    # What the other answer would skip. There is nothing if it would raise an exception.
    skipped: Sequence[ast.stmt] = ()


@lru_cache(maxsize=16)
def parse(text: str) -> ast.Module:
    return ast.parse(text)


def is_running(frame: FrameType, nodes: Sequence[Any]) -> bool:
    """Whether the frame's instruction is of these consecutive nodes."""
    at = inspect.getframeinfo(frame, 0).positions
    if not at or at.lineno is None or at.col_offset is None:
        return False
    start = nodes[0].lineno, nodes[0].col_offset
    return start <= (at.lineno, at.col_offset) < (nodes[-1].end_lineno, nodes[-1].end_col_offset)


def get_path(frame: FrameType) -> list[Any]:
    """The running statement, after those that it is in."""
    lines = linecache.getlines(frame.f_code.co_filename, frame.f_globals)
    statements = (x for x in ast.walk(parse("".join(lines))) if isinstance(x, ast.stmt))
    return [x for x in statements if is_running(frame, [x])]


def is_jumping(frame: FrameType) -> bool:
    """Whether it is the statement that asks for a truth value, and not a call in its test."""
    name = dis.opname[frame.f_code.co_code[frame.f_lasti]]
    return name == "TO_BOOL" or name.startswith("POP_JUMP")


def get_names(nodes: Sequence[ast.AST], context: type) -> Iterator[ast.Name]:
    for node in (x for root in nodes for x in ast.walk(root)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, context):
            yield node


def only_writes_tensors(statements: Sequence[ast.stmt], function: Any, frame: FrameType) -> bool:
    """Whether all else that they do is to set variables that only they read, afterwards."""
    own = {x.id for x in get_names(statements, ast.Store)}
    inside = {x for root in statements for x in ast.walk(root)}
    for node in set(ast.walk(function)) - inside:
        if isinstance(node, ast.Global | ast.Nonlocal) and own & set(node.names):
            return False
        read = node.target if isinstance(node, ast.AugAssign) else node
        is_read = read is not node or isinstance(getattr(node, "ctx", None), ast.Load)
        if is_read and isinstance(read, ast.Name) and read.id in own:
            return False
    assigned: set[str] = set()

    def is_tensor(x: ast.expr) -> bool:
        while isinstance(x, ast.Subscript):
            x = x.value
        return isinstance(x, ast.Name) and torch.is_tensor(frame.f_locals.get(x.id))

    def may_set(x: ast.expr) -> bool:
        if isinstance(x, ast.Tuple):
            return all(map(may_set, x.elts))
        return isinstance(x, ast.Name) or is_tensor(x)

    for statement in statements:
        match statement:
            case ast.Assign(targets=targets) if all(map(may_set, targets)):
                pass
            case ast.AugAssign(target=ast.Name(id=name)) if name in assigned:
                pass
            case ast.AugAssign(target=ast.Subscript() as target) if is_tensor(target):
                pass
            case ast.Expr(ast.Call(ast.Attribute(value=target))) if is_tensor(target):
                pass
            case _:
                return False
        if {x.id for x in get_names([statement], ast.Load)} & own - assigned:
            return False
        assigned.update(x.id for x in get_names([statement], ast.Store))
    return True


def find_branch(frame: FrameType) -> Branch | None:
    """None, unless the running statement is a check, or only skips writes to tensors."""
    path = get_path(frame)
    function = next((x for x in reversed(path) if isinstance(x, FUNCTIONS)), None)
    if not function or function.name != frame.f_code.co_name:
        return None
    if not isinstance(statement := path[-1], ast.If | ast.Assert):
        return None
    test, holds = statement.test, True
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, holds = test.operand, not holds
    if any(isinstance(x, COMPOUND) or len(getattr(x, "ops", ())) > 1 for x in ast.walk(test)):
        return None
    match statement, path[-2]:
        case ast.Assert(), _:
            return Branch(test, holds)
        case ast.If(body=[ast.Raise()]), _:
            return Branch(test, not holds)
        case ast.If(body=[ast.Continue()], orelse=[]), ast.For(body=body) if statement in body[:-1]:
            branch = Branch(test, not holds, body[body.index(statement) + 1 :])
        case ast.If(body=body, orelse=[]), _:
            branch = Branch(test, holds, body)
        case _:
            return None
    return branch if only_writes_tensors(branch.skipped, function, frame) else None


def tests_length(branch: Branch) -> bool:
    """Whether it is taken for every `len` but 0, so that 1 can stand for the length."""
    match branch.test:
        case ast.Compare(left=call, ops=[op], comparators=[ast.Constant(value=0)]):
            answer = {ast.Eq: False, ast.NotEq: True, ast.Gt: True}.get(type(op))
        case call:
            answer = True
    match call:
        case ast.Call(func=ast.Name(id="len"), args=[x]):
            is_only = all(name.id != "len" for name in get_names([x], ast.Load))
            return is_only and answer == branch.answer
    return False
