"""Runs the examples in the README and the manual, each page in a folder of its own.

mlir      must verify; if its first line is `// NAME.mlir`, it is saved under that name.
          A fragment, which uses values that it does not define, must parse.
          If its first line is `// $ command`, it is instead an excerpt of what that prints,
          in which values may be renamed and `...` stands for anything.
c         if its first line is `// NAME.c`, it is saved under that name
console   each `$ command` must print the lines that follow it
sh        each command that starts with build/bin or mlir-opt must succeed
any       if its first line is `// From FILE` or `# From FILE`, the file must hold its paragraphs

Links must lead to a file, and to a heading if they name one.
"""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMMAND = r"((?:.*\\\n)*.*)\n"


def shell(command, folder, text=None):
    return subprocess.run(
        ["bash", "-c", command], cwd=folder, input=text, capture_output=True, text=True
    )


def check_excerpt(command, excerpt, folder):
    pattern, named = "", set()
    for token in re.split(r"( ?\.\.\. ?|%\w+)", " ".join(excerpt.split())):
        if token.strip() == "...":
            pattern += ".*?"
        elif not token.startswith("%"):
            pattern += re.escape(token)
        else:
            name = f"value_{token[1:]}"
            pattern += f"(?P={name})" if name in named else rf"(?P<{name}>%\w+)"
            named.add(name)
    done = shell(command, folder)
    if not re.search(pattern, " ".join(done.stdout.split())):
        yield f"$ {command}\n{done.stdout}{done.stderr}does not hold\n{excerpt}"


def check_mlir(text, folder):
    if shown := re.match(r"// \$ (.*)\n", text):
        yield from check_excerpt(shown[1], text[shown.end() :], folder)
        return
    if name := re.match(r"// (\w+\.mlir)\n", text):
        (folder / name[1]).write_text(text)
    is_fragment = "func.func" not in text
    done = shell("build/bin/tensor-opt", folder, text)
    errors = re.findall(r"error: (.*)", done.stderr)
    if done.returncode and not (
        is_fragment and set(errors) == {"use of undeclared SSA value name"}
    ):
        yield done.stderr


def rounded(output):
    """Without the last digits of long numbers, which depend on the processor."""
    return re.sub(r"\d+\.\d{12,}", lambda number: f"{float(number[0]):.10g}", output.rstrip())


def check_console(text, folder):
    for command, want in re.findall(rf"^\$ {COMMAND}((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        done = shell(command, folder)
        if done.returncode or rounded(done.stdout) != rounded(want):
            yield f"$ {command}\n{done.stdout}{done.stderr}"


def check_sh(text, folder):
    for command in re.findall(rf"^(?=build/bin/|mlir-opt ){COMMAND}", text, re.MULTILINE):
        if (done := shell(command, folder)).returncode:
            yield f"$ {command}\n{done.stderr}"


def check_quotation(text):
    if quoted := re.match(r"(?://|#) From (\S+)\n", text):
        source = (ROOT / quoted[1]).read_text().split()
        for paragraph in text[quoted.end() :].split("\n\n"):
            if " ".join(paragraph.split()) not in " ".join(source):
                yield f"{quoted[1]} does not hold\n{paragraph}"


def check_links(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / file if file else page
        if not target.exists():
            yield f"there is no {file}"
        elif anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            if anchor not in (re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings):
                yield f"{target.name} has no heading {anchor}"


def check_page(page, build):
    checks = {"mlir": check_mlir, "console": check_console, "sh": check_sh}
    yield from check_links(page)
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(build, Path(folder, "build"))
        os.symlink(ROOT / "docs", Path(folder, "docs"))
        for language, text in BLOCK.findall(page.read_text()):
            yield from check_quotation(text)
            if name := re.match(r"// (\w+\.c)\n", text):
                Path(folder, name[1]).write_text(text)
            if language in checks:
                yield from checks[language](textwrap.dedent(text), Path(folder))


def main(build, *pages):
    pages = [*map(Path, pages)] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    failures = [f"{page.name}: {fault}" for page in pages for fault in check_page(page, build)]
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
