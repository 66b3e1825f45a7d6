"""Times the two functions of `mode=split` beside the one of `mode=vjp`."""

import re

from case import BUILD, Case, TensorAD, Words, execute, save, time_in_turn
from report import Table, format_time
from workloads import WORKLOADS


def get_types(text: str, function: str) -> tuple[list[str], list[str]]:
    """The types of the arguments and of the results."""
    match = re.search(rf"@{function}\((.*)\) -> \(?(.*?)\)? \{{\n", text)
    assert match, f"there is no @{function}"
    return re.findall(r"%\w+: ([^ ,]+)", match[1]), match[2].split(", ")


def join_pair(text: str) -> str:
    """Adds `@pair`, which has the signature of `mode=vjp` and calls both halves.

    They are not inlined, so that nothing fuses across the cut and each residual is written out.
    """
    arguments, outputs = get_types(text, "main_forward")
    inputs, gradients = get_types(text, "main_backward")
    value = outputs[0]
    names = [f"%x{i}" for i in range(len(arguments))]
    declared = [f"{name}: {type_}" for name, type_ in zip(names, arguments, strict=True)]
    residuals = [f"%y#{i}" for i in range(1, len(outputs))]
    returned = ", ".join(["%y#0", *(f"%g#{i}" for i in range(len(gradients)))])
    results = ", ".join([value, *gradients])
    pair = f"""
  func.func @pair({", ".join(declared)}, %seed: {value}) -> ({results}) {{
    %y:{len(outputs)} = call @main_forward({", ".join(names)})
        : ({", ".join(arguments)}) -> ({", ".join(outputs)})
    %g:{len(gradients)} = call @main_backward({", ".join([*residuals, "%seed"])})
        : ({", ".join(inputs)}) -> ({", ".join(gradients)})
    return {returned} : {results}
  }}"""
    text = re.sub(r"(@main_(for|back)ward\(.*) \{\n", r"\1 attributes {no_inline} {\n", text)
    return text.replace("module {", "module {" + pair, 1)


def measure_split(names: list[str]) -> None:
    columns = ["`vjp`", "Forward and backward", "Ratio"]
    table = Table("A split pair, on one core", "Workload", *columns)
    for name in names:
        if WORKLOADS[name].derivative != "grad":
            continue
        case = Case(name)
        (wrt,) = case.get_derivations()
        derive: Words = [BUILD / "bin/tensor-opt", case.program, f"--tad-derive=mode=split {wrt}"]
        pair = save(f"{name}-split.mlir", join_pair(execute(derive).stdout))
        programs: dict[str, Words] = {
            "vjp": [case.program, f"--derive=mode=vjp {wrt}"],
            "pair": [pair, "--function=pair"],
        }
        inputs = [f"--input=@{case.inputs}", "--input=1.0"]
        timers = {
            mode: TensorAD([*flags, *inputs], outputs=[f"--output=@{case.get_results(mode)}"])
            for mode, flags in programs.items()
        }
        case.compare("vjp", "pair")
        seconds = time_in_turn(timers)
        times = map(format_time, seconds.values())
        table.add(name, *times, f"{seconds['pair'] / seconds['vjp']:.2f}")
