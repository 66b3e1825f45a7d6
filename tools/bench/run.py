"""Measures TensorAD beside its peers, and writes tables and a chart to build/bench."""

import argparse
import statistics

import scaling
from case import CORES, OUTPUT, Case, Failure, Timing, run_tensorad
from products import measure_products
from report import REPORT, Speedups, Table, draw_chart, format_time
from tracer import measure_tracer
from workloads import WORKLOADS

PEERS = {"jax": "JAX", "eager": "PyTorch", "inductor": "torch.compile", "iree": "IREE"}


def run_in_turn(case: Case, peers: list[str], cores: int) -> dict[str, Timing]:
    timings = {"tensorad": case.run("tensorad", cores)}
    for peer in peers:
        try:
            timings[peer] = case.run(peer, cores)
        except Failure:  # A peer that cannot run a workload is a result.
            continue
        case.compare(peer)
    if len(timings) == 1:
        raise SystemExit(f"no peer ran {case.name}, so its result is unchecked")
    return timings


def measure_speed(names: list[str], peers: list[str], core_counts: list[int]) -> None:
    speedups: Speedups = {name: {} for name in names}
    first_calls: dict[str, dict[str, Timing]] = {}
    for cores in core_counts:
        title = f"A call, on {cores} core{'s' * (cores > 1)}"
        table = Table(title, "Workload", "TensorAD", *map(PEERS.__getitem__, peers), "Speed-up")
        for name in names:
            # A peer that has failed once is not waited for again.
            able = [peer for peer in peers if peer in first_calls.get(name, peers)]
            timings = run_in_turn(Case(name), able, cores)
            first_calls[name] = timings
            seconds = {runner: timing.seconds for runner, timing in timings.items()}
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
            table.add(name, *(format_time(timings[r].first) for r in ("tensorad", "jax")))
    speedups.pop("scalar", None)
    if speedups:
        draw_chart(speedups, core_counts, OUTPUT / "speed.svg")


def measure_variants(names: list[str]) -> None:
    columns = ["Value and gradient ÷ value", "Dynamic ÷ static", "As JAX exports it ÷ as traced"]
    table = Table("Variants of a workload, on one core", "Workload", *columns)
    for name in names:
        case = Case(name)
        workload, static = case.workload, case.run("tensorad").seconds
        cost = dynamic = exported = ""
        if workload.derivative == "grad" and not workload.has_inner_derivatives:
            both = [f"mode=value_and_grad {case.get_derivations()[0]}"]
            with_gradient, alone = (run_tensorad(case.get_flags(d)).seconds for d in (both, []))
            cost = f"{with_gradient / alone:.2f}"
        if workload.open_size:
            dynamic = f"{Case(name, workload.open_size).run('tensorad').seconds / static:.2f}"
        if workload.exports:
            case.export_from_jax()
            exported = f"{run_in_turn(case, ['jax'], 1)['tensorad'].seconds / static:.2f}"
        table.add(name, cost, dynamic, exported)


def main() -> None:
    options = argparse.Namespace()
    parts = {
        "speed": lambda: measure_speed(options.workloads, options.peers, options.cores),
        "variants": lambda: measure_variants(options.workloads),
        "products": measure_products,
        "allocations": lambda: scaling.count_allocations(options.workloads),
        "length": scaling.measure_program_length,
        "table": scaling.measure_table_size,
        "checkpoint": scaling.measure_checkpointing,
        "tracer": measure_tracer,
    }
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    for flag, choices in ("--parts", parts), ("--workloads", WORKLOADS), ("--peers", PEERS):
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
