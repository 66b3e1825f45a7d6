"""Compares the values and gradients of PyTorch's ops in TensorAD with PyTorch's own.

It needs the package `tensorad`, PyTorch and expecttest. docs/pytorch-ops.md has the method.
"""

import argparse
import json
import os
import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path

import torch
from opinfo.comparing import Options, check
from opinfo.samples import get_ops
from opinfo.table import get_page
from opinfo.verdicts import Finding, Result, Verdict
from opinfo.workers import run_each

from tensorad.export import export

ROOT = Path(__file__).resolve().parents[2]


def parse_count(text: str) -> int | None:
    if text == "all":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("it is a positive number, or `all`")
    return int(text)


def get_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("ops", nargs="*", help="names of OpInfo, or patterns such as 'fft.*'; by default all")
    add("--samples", type=parse_count, default=4, help="how many for each op, or `all`")
    add("--seed", type=int, default=0, help="draws other samples, with other values")
    add("--order", type=int, choices=(1, 2), default=1, help="the highest derivative to compare")
    add("--complex", action="store_true", help="complex128 in place of float64")
    add("--compile", action="store_true", help="through torch.compile, and not the exporter")
    add("--symbolic", action="store_true", help="through torch.compile, with every size symbolic")
    add("--jobs", type=int, default=1, help="how many ops to check at once")
    add("--timeout", type=int, default=900, help="seconds of processor time for each op")
    add("--results", type=Path, default=ROOT / "build/models/opinfo", help="where to keep them")
    add("--resume", action="store_true", help="skips the ops that were right with these flags")
    add("--strict", action="store_true", help="fails if an op is refused, too")
    add("--write", action="store_true", help="writes docs/pytorch-ops.md from the kept results")
    return parser


def save(result: Result, path: Path) -> None:
    path.write_text(json.dumps(asdict(result)))


def load(path: Path) -> Result:
    fields = json.loads(path.read_text())
    finding = fields.pop("finding")
    return Result(Finding(Verdict(finding.pop("verdict")), **finding), **fields)


def report(name: str, result: Result) -> None:
    finding = result.finding
    details = "" if finding.sample is None else f"sample {finding.sample}: "
    details = f": {details}{finding.reason}" if finding.verdict else ""
    verdict = finding.verdict.name.lower()
    print(f"{verdict} {name} ({result.right} of {result.tried}){details}", flush=True)


def main() -> int:
    parser = get_parser()
    flags = parser.parse_args()
    dtype = torch.complex128 if flags.complex else torch.float64
    compiles = flags.compile or flags.symbolic
    options = Options(dtype, flags.samples, flags.order, compiles, flags.symbolic, flags.seed)
    ops = get_ops(dtype)
    for pattern in flags.ops:
        if not any(fnmatchcase(name, pattern) for name in ops):
            parser.error(f"no differentiable op is named {pattern}")
    if flags.jobs < 1:
        parser.error("--jobs is at least 1")
    if flags.write and (flags.complex or compiles or flags.order != 1):
        parser.error("the page has the exporter's first derivatives, in float64")
    if compiles and flags.order != 1:
        parser.error("the second order is checked only through the exporter")
    names = [name for name in ops if any(fnmatchcase(name, p) for p in flags.ops or ["*"])]

    folder = flags.results / ",".join(f"{k}={v}" for k, v in vars(options).items())
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.json" for name in ops}
    results = {name: load(path) for name, path in paths.items() if path.exists()}
    right = {name for name, result in results.items() if result.finding.verdict <= Verdict.APART}
    todo = [name for name in names if not (flags.resume and name in right)]

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    # The first export imports much, which each worker would otherwise do again.
    export(torch.nn.Tanh(), [torch.ones(2)])
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TENSORAD_CACHE_DIR"] = cache
        runs = run_each(lambda name: check(ops[name], options), todo, flags.jobs, flags.timeout)
        for name, result in runs:
            results[name] = result
            save(result, paths[name])
            report(name, result)

    counts = Counter(results[name].finding.verdict for name in names)
    print(f"{len(names)} ops:", ", ".join(f"{counts[v]} {v.name.lower()}" for v in Verdict))
    if flags.write:
        if len(results) < len(ops):
            parser.error(f"the page needs a result for {len(ops) - len(results)} more ops")
        (ROOT / "docs/pytorch-ops.md").write_text(get_page(results))
    return max(counts) > (Verdict.APART if flags.strict else Verdict.REFUSED)


if __name__ == "__main__":
    sys.exit(main())
