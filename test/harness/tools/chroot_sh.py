"""tools/chroot.sh makes a tree only where there is none, and mounts only in a private namespace.

Every command that needs root is a mock.
"""

import os
import subprocess
import sys
from pathlib import Path

MOCKS = {
    "sudo": 'exec "$@"',
    "unshare": '[[ "$1 $2 $3" == "--mount --propagation private" ]] && ISOLATED=1 exec "${@:4}"',
    "debootstrap": 'mkdir -p "$3/etc" && echo forky/sid > "$3/etc/debian_version"',
    "mount": "",
    "chroot": "",
}
RECORD = '[[ $ISOLATED ]] || exit 1\necho "${0##*/} $*" >> $LOG\n'
for name, body in MOCKS.items():
    record = "" if name in ("sudo", "unshare") else RECORD
    Path(name).write_text(f"#!/usr/bin/env bash\n{record}{body}\n")
    Path(name).chmod(0o755)

HERE = Path.cwd()
CHECKOUT = Path(sys.argv[1]).resolve().parents[1]


def run(*arguments):
    """The status, the messages, and the commands that ran."""
    log = HERE / "log"
    log.write_text("")
    environment = {"PATH": f"{HERE}:{os.environ['PATH']}", "LOG": log}
    done = subprocess.run(
        [sys.argv[1], *arguments], env=environment, capture_output=True, text=True
    )
    return done.returncode, done.stderr, log.read_text().splitlines()


tree = HERE / "a tree"
status, messages, commands = run("--tree=a tree", "--mirror=file:///mirror", "test", "--filter=A")
assert status == 0, messages
assert commands[0] == f"debootstrap --variant=minbase sid {tree} file:///mirror"
assert commands[1] == f"mount --bind -o ro {CHECKOUT} {tree}{CHECKOUT}"
assert "LLVM_MAJOR=23" in commands[-1] and commands[-1].endswith(" tools/dev.sh test --filter=A")
assert run("--tree=a tree", "test", "--filter=A") == (0, "", commands[1:])

# A tree that debootstrap did not finish is made again.
(tree / "debootstrap").mkdir()
(tree / "debootstrap" / "debootstrap.log").touch()
assert run("--tree=a tree", "build")[2][0] == f"debootstrap --variant=minbase sid {tree}"

(HERE / "papers").mkdir()
(HERE / "papers" / "thesis.txt").touch()
status, messages, commands = run("--tree=papers", "test")
assert status == 1 and not commands and "nothing was changed" in messages, (messages, commands)

status, messages, commands = run("--tree=a tree", "lint")
assert status == 1 and not commands and "usage:" in messages, (messages, commands)
