"""Measures TensorAD beside its peers, and writes tables and a chart to build/bench."""

import argparse
import contextlib
import statistics
from collections.abc import Callable, Container

import scaling
from calls import measure_calls
from case import CORES, OUTPUT, Case, Failure, Script, TensorAD, time_in_turn
from dropout import measure_dropout
from loops import measure_loops
from numerical import NUMERICAL
from products import measure_products
from report import REPORT, Speedups, Table, draw_chart, format_time
from sampling import measure_sampling
from split import measure_split
from tracer import measure_tracer
from training import measure_training
from workloads import WORKLOADS

PEERS = {"jax": "JAX", "eager": "PyTorch", "inductor": "torch.compile", "iree": "IREE"}


Times = dict[str, float]


def race(case: Case, peers: list[str], cores: int) -> tuple[Times, Times]:
    """The times of a call, and of the first call."""
    ours, theirs = case.start(cores), {}
    for peer in peers:
        with contextlib.suppress(Failure):  # A peer that cannot run a workload is a result.
            theirs[peer] = case.start_peer(peer, cores)
    if not theirs:
        raise SystemExit(f"no peer ran {case.name}, so its result is unchecked")
    runners: dict[str, TensorAD | Script] = {"tensorad": ours, **theirs}
    seconds = time_in_turn(runners)
    for script in theirs.values():
        script.close()
    return seconds, {name: runner.first for name, runner in runners.items()}


def measure_speed(names: list[str], peers: list[str], core_counts: list[int]) -> None:
    speedups: Speedups = {name: {} for name in names}
    first_calls: dict[str, Times] = {}
    for cores in core_counts:
        title = f"A call, on {cores} core{'s' * (cores > 1)}"
        table = Table(title, "Workload", "TensorAD", *map(PEERS.__getitem__, peers), "Speed-up")
        for name in names:
            # A peer that has failed once is not waited for again.
            able = [peer for peer in peers if peer in first_calls.get(name, peers)]
            seconds, first_calls[name] = race(Case(name), able, cores)
            ours = seconds.pop("tensorad")
            speedups[name][cores] = min(seconds.values()) / ours
            times = map(format_time, [ours, *map(seconds.get, peers)])
            table.add(name, *times, f"{speedups[name][cores]:.2f}×")
        # `scalar` times little but Python, and would dominate the mean.
        if ratios := [row[cores] for name, row in speedups.items() if name != "scalar"]:
            mean = statistics.geometric_mean(ratios)
            table.add("geometric mean", *[""] * (len(peers) + 1), f"**{mean:.2f}×**")
    if "jax" in peers:
        table = Table("The first call, with compiling", "Workload", "TensorAD", "JAX")
        for name, timings in first_calls.items():
            table.add(name, *(format_time(timings.get(r)) for r in ("tensorad", "jax")))
    speedups.pop("scalar", None)
    if speedups:
        draw_chart(speedups, core_counts, OUTPUT / "speed.svg")


def measure_numerical(names: list[str], peers: list[str]) -> None:
    # torch.compile generates no code for complex numbers or factorizations.
    peers = [peer for peer in peers if peer in ("jax", "eager")]
    columns = ["TensorAD", *map(PEERS.__getitem__, peers), "Speed-up", "Our first call"]
    table = Table("Gradients through numerical ops, on one core", "Workload", *columns)
    for name in names:
        seconds, first_calls = race(Case(name), peers, cores=1)
        ours = seconds.pop("tensorad")
        times = map(format_time, [ours, *map(seconds.get, peers)])
        speedup = f"{min(seconds.values()) / ours:.2f}×"
        table.add(name, *times, speedup, format_time(first_calls["tensorad"]))


def measure_variants(names: list[str]) -> None:
    columns = ["Value and gradient ÷ value", "Dynamic ÷ static", "As JAX exports it ÷ as traced"]
    table = Table("Variants of a workload, on one core", "Workload", *columns)
    for name in names:
        case = Case(name)
        workload, timers = case.workload, {"static": case.start()}
        if workload.derivative == "grad" and not workload.has_inner_derivatives:
            derivation = f"mode=value_and_grad {case.get_derivations()[0]}"
            timers["both"] = TensorAD(case.get_flags([derivation]))
            timers["value"] = TensorAD(case.get_flags([]))
        if workload.open_size:
            timers["dynamic"] = Case(name, workload.open_size).start()
        if workload.exports:
            case.export_from_jax()
            timers["exported"] = case.start()
            case.start_peer("jax").close()
        seconds = time_in_turn(timers)
        ratios = [("both", "value"), ("dynamic", "static"), ("exported", "static")]
        table.add(
            name, *(f"{seconds[a] / seconds[b]:.2f}" if a in seconds else "" for a, b in ratios)
        )


def main() -> None:
    options = argparse.Namespace()

    def select(workloads: Container[str]) -> list[str]:
        return [name for name in options.workloads if name in workloads]

    parts: dict[str, Callable[[], None]] = {
        "speed": lambda: measure_speed(select(WORKLOADS), options.peers, options.cores),
        "variants": lambda: measure_variants(select(WORKLOADS)),
        "split": lambda: measure_split(select(WORKLOADS)),
        "numerical": lambda: measure_numerical(select(NUMERICAL), options.peers),
        "training": lambda: measure_training(options.cores),
        "sampling": lambda: measure_sampling(options.cores),
        "loops": measure_loops,
        "products": measure_products,
        "dropout": measure_dropout,
        "allocations": lambda: scaling.count_allocations(select(WORKLOADS)),
        "length": scaling.measure_program_length,
        "table": scaling.measure_table_size,
        "checkpoint": scaling.measure_checkpointing,
        "tracer": measure_tracer,
        "calls": measure_calls,
    }
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    workloads = WORKLOADS | NUMERICAL
    for flag, choices in ("--parts", parts), ("--workloads", workloads), ("--peers", PEERS):
        parser.add_argument(flag, nargs="+", choices=list(choices), default=list(choices))
    counts = range(1, len(CORES) + 1)
    parser.add_argument("--cores", nargs="+", type=int, choices=counts, default={1, len(CORES)})
    parser.parse_args(namespace=options)
    options.cores = sorted(options.cores)
    REPORT.unlink(missing_ok=True)
    try:
        for part in options.parts:
            parts[part]()
    except Failure as failure:
        raise SystemExit(f"error: {failure}") from None


if __name__ == "__main__":
    main()
