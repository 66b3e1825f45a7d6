"""Arguments name the ops to check, by default all and the check itself."""

import sys
import warnings

import torch

from harness.torch_ops import checker, others

warnings.simplefilter("ignore")
torch.set_num_threads(1)
if not sys.argv[1:]:
    checker.main()
others.main(sys.argv[1:])
