import sys

from harness.lowering.cases import CASES
from harness.lowering.checking import check_all
from harness.lowering.errors import check_errors

check_errors()
sys.exit(not check_all(CASES))
