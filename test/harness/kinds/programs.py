"""What the property tests share: writing random functions, and running them."""

import re
import struct
import subprocess
from pathlib import Path


class Function:
    """A function that is being written, with one tensor as its result."""

    def __init__(self, rng):
        self.rng = rng
        self.lines = []
        self.count = 0

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def op(self, text):
        result = self.name()
        self.lines.append(f"{result} = {text}")
        return result

    def generic(self, inputs, init, body, iterators=("parallel", "parallel")):
        """Operands are (value, type, indices); `body` maps their elements to one."""
        operands = [*inputs, init]
        loops = ", ".join("ijk"[: len(iterators)])
        maps = ", ".join(f"affine_map<({loops}) -> ({index})>" for _, _, index in operands)
        kinds = ", ".join(f'"{kind}"' for kind in iterators)
        values = ", ".join(value for value, _, _ in inputs)
        types = ", ".join(type for _, type, _ in inputs)
        result = self.op(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins({values} : {types}) outs({init[0]} : {init[1]}) {{"
        )
        element = init[1][-4:-1]
        elements = [self.name() for _ in operands]
        self.lines.append(f"^bb0({', '.join(f'{e}: {element}' for e in elements)}):")
        self.lines += [f"linalg.yield {body(*elements)} : {element}", f"}} -> {init[1]}"]
        return result

    def region(self, type, body):
        self.lines.append(f"scf.yield {body()} : {type}")

    def branch(self, condition, type, then, otherwise):
        result = self.op(f"scf.if {condition} -> {type} {{")
        self.region(type, then)
        self.lines.append("} else {")
        self.region(type, otherwise)
        self.lines.append("}")
        return result

    def loop(self, trips, init, type, body):
        """`body` maps the iteration's number and the carried value to the next."""
        zero, one = (self.op(f"arith.constant {n} : index") for n in (0, 1))
        i, carried, result = self.name(), self.name(), self.name()
        if self.rng.random() < 0.7:
            self.lines.append(
                f"{result} = scf.for {i} = {zero} to {trips} step {one}"
                f" iter_args({carried} = {init}) -> {type} {{"
            )
            self.region(type, lambda: body(i, carried))
            self.lines.append("}")
            return result
        types = f"{type}, index"
        self.lines.append(
            f"{result}:2 = scf.while ({carried} = {init}, {i} = {zero}) : ({types}) -> ({types}) {{"
        )
        goes_on = self.op(f"arith.cmpi slt, {i}, {trips} : index")
        self.lines += [
            f"scf.condition({goes_on}) {carried}, {i} : {types}",
            f"}} do {{ ^bb0({carried}: {type}, {i}: index):",
        ]
        value, following = body(i, carried), self.op(f"arith.addi {i}, {one} : index")
        self.lines += [f"scf.yield {value}, {following} : {types}", "}"]
        return f"{result}#0"


def module(functions, arguments, type, stacked):
    """Each of `functions`, a (Function, result), and a main that stacks their results."""
    signature = ", ".join(f"{name}: {type}" for name, type in arguments.items())
    call = f"({', '.join(arguments)}) : ({', '.join(arguments.values())}) -> {type}"
    lines = []
    for n, (function, result) in enumerate(functions):
        lines += [f"func.func @f{n}({signature}) -> {type} attributes {{no_inline}} {{"]
        lines += [*function.lines, f"return {result} : {type}", "}"]
    numbers = range(len(functions))
    lines += [f"func.func @main({signature}) -> {stacked} {{"]
    lines += [f"%r{n} = call @f{n}{call}" for n in numbers]
    lines += [
        f"%all = tensor.concat dim(0) {', '.join(f'%r{n}' for n in numbers)}"
        f" : ({', '.join(type for _ in numbers)}) -> {stacked}",
        f"return %all : {stacked}",
        "}",
    ]
    return "\n".join(lines)


def call(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and not done.stderr, done.stderr[:3000]
    return done.stdout


def optimize(text, *flags):
    return call(["tensor-opt", *flags], text)


def run(text, inputs, scratch, code):
    """The elements of the result. The passes in tensor-run find nothing to change."""
    text = optimize(text, "--tad-lower-to-linalg")
    text = re.sub(
        r"%(\w+) = arith.negf (\S+) : (\w+)",
        r"%m\1 = arith.constant -1.0 : \3\n%\1 = arith.mulf \2, %m\1 : \3",
        text,
    )
    text = re.sub(
        r"%(\w+) = arith.subi (\S+), (\S+) : i32",
        r"%m\1 = arith.constant 1 : i32\n%n\1 = arith.constant -1 : i32\n"
        r"%x\1 = arith.xori \3, %n\1 : i32\n%y\1 = arith.addi %x\1, %m\1 : i32\n"
        r"%\1 = arith.addi \2, %y\1 : i32",
        text,
    )
    path = Path(f"{scratch}.npy")
    flags = [f"--input={value}" for value in inputs]
    call(["tensor-run", "-", "-O0", *flags, f"--output=@{path}"], text)
    data = path.read_bytes()
    start = 10 + struct.unpack_from("<H", data, 8)[0]
    return [value for (value,) in struct.iter_unpack(f"<{code}", data[start:])]


def compare(functions, want, got, agree):
    assert len(want) == len(got)
    size = len(want) // len(functions)
    for position, (a, b) in enumerate(zip(want, got, strict=True)):
        function, result = functions[position // size]
        assert agree(a, b), "\n".join([f"{result} has {b}, not {a}, in", *function.lines])
