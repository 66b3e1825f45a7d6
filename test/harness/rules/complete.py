"""Reads the output of `tensor-opt --tad-list-rules`, and fails if an op has no row."""

import re
import sys

from harness.rules.table import EXEMPT, FAMILIES

ruled = {line.split()[0] for line in sys.stdin}
text = "\n".join(row.text for rows in FAMILIES.values() for row in rows)
covered = set(re.findall(r"\w+\.\w+", text))

assert "math.sin" in ruled, "that is not a list of rules"
if missing := ruled - covered - EXEMPT.keys():
    sys.exit(f"These ops have a rule, but no row in the table: {', '.join(sorted(missing))}")
if needless := EXEMPT.keys() - (ruled - covered):
    sys.exit(f"These ops need no exemption: {', '.join(sorted(needless))}")
