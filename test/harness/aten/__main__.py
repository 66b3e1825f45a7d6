import sys

from harness.aten.cases import CASES
from harness.aten.checking import check_all
from harness.aten.errors import check_errors

check_errors()
sys.exit(not check_all(CASES))
