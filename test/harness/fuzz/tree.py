"""A random program as a tree of steps, which can be printed and made smaller."""

import re
from dataclasses import dataclass, field, replace

from harness.rules.program import function, names, types
from harness.rules.row import Row

NAME = re.compile(r"%(\w+)")


@dataclass(eq=False)
class Step:
    """Defines `results`. Its parts are lines of text and nested steps.

    With a `callee`, the parts go into a function of that name, which the step calls.
    """

    results: list
    parts: list
    callee: str = ""
    functions: str = ""


@dataclass(frozen=True)
class Tree:
    name: str
    steps: list
    results: list
    # Every value by name. One that is used and that no step defines is an argument.
    values: dict
    unbatched: frozenset
    # The values that shrinking has replaced: by another's name, or by their own for an argument.
    cuts: dict = field(default_factory=dict)

    def resolve(self, name):
        while self.cuts.get(name, name) != name:
            name = self.cuts[name]
        return name

    def render(self, parts, used, functions, live):
        """The lines that `used` depends on. Adds to `used` what they use, and to `live` steps."""
        lines = []
        for part in reversed(parts):
            if isinstance(part, str):
                lines.insert(0, NAME.sub(lambda match: "%" + self.resolve(match[1]), part))
                used.update(NAME.findall(lines[0]))
                continue
            defined = {value.name for value in part.results}
            if not defined & used or defined & self.cuts.keys():
                continue
            inner = set(defined)
            body = self.render(part.parts, inner, functions, live)
            if part.callee:
                body = self.outline(part, body, inner, functions)
                inner = set(NAME.findall(body[0]))
            live.append((part, inner - self.defined_in(body)))
            functions.append(part.functions)
            used |= inner
            lines[:0] = body
        return lines

    @staticmethod
    def defined_in(lines):
        text = "\n".join(lines)
        lists = re.findall(
            r"^(?:%\w+, )*%\w+ = |%\w+ = |\^bb0.*|\([%\w, ]+\) = ", text, re.MULTILINE
        )
        return set(NAME.findall(" ".join(lists)))

    def outline(self, step, body, used, functions):
        free = [self.values[name] for name in sorted(used - self.defined_in(body))]
        functions.append(function(f"private {step.callee}", free, step.results, body))
        signature = f"({types(free)}) -> ({types(step.results)})"
        return [f"{names(step.results)} = func.call {step.callee}({names(free)}) : {signature}"]

    def row(self, live=None):
        results = [self.values[name] for name in sorted({*map(self.resolve, self.results)})]
        used, functions = {value.name for value in results}, []
        body = self.render(self.steps, used, functions, [] if live is None else live)
        arguments = [self.values[name] for name in sorted(used - self.defined_in(body))]
        return Row(
            self.name, arguments, results, "\n".join(body), "\n".join(filter(None, functions))
        )

    def smaller(self):
        """Trees with one result fewer, or with a step's results as arguments or as its operands."""
        for result in self.results if len(self.results) > 1 else []:
            yield replace(self, results=[other for other in self.results if other != result])
        live = []
        self.row(live)
        for step, _ in live:
            made = [value.name for value in step.results if value.is_float]
            if made and step in self.steps and not set(made) & set(self.results):
                yield replace(self, results=made)
        for step, _ in reversed(live):
            yield replace(self, cuts=self.cuts | {value.name: value.name for value in step.results})
        for step, operands in reversed(live):
            for name in sorted(operands & self.values.keys()):
                if all(replace(value, name=name) == self.values[name] for value in step.results):
                    yield replace(self, cuts=self.cuts | {v.name: name for v in step.results})
