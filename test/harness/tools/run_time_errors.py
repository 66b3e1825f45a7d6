"""An error at run time is one line and exit status 1, on either path, and touches no output."""

from harness.tensor_run import refuses, run

PROGRAM = """!vector = tensor<?xf64>
func.func @add(%a: !vector, %b: !vector) -> !vector {
  %sum = arith.addf %a, %b : !vector
  return %sum : !vector
}
func.func @look_up(%table: !vector, %ids: tensor<?xi64>) -> !vector {
  %rows = tad.embedding %table[%ids] : !vector, tensor<?xi64> -> !vector
  return %rows : !vector
}
func.func @insist(%holds: i1) -> i1 {
  cf.assert %holds, "it does not hold"
  return %holds : i1
}
func.func @repeat(%x: f64, %count: index) -> !vector {
  %all = tensor.splat %x[%count] : !vector
  return %all : !vector
}
func.func @recur(%x: f64) -> f64 {
  %y = call @recur(%x) : (f64) -> f64
  %z = math.sin %y : f64
  return %z : f64
}"""

for function, inputs, message in [
    ("add", ["[1]", "[1, 2]"], "<stdin>:3:10: error: shapes disagree"),
    ("look_up", ["[1, 2]", "[2]"], "<stdin>:7:11: error: an id of tad.embedding is out of range"),
    ("insist", ["false"], "<stdin>:11:3: error: it does not hold"),
    ("repeat", ["1", "1e15"], "error: out of memory"),
]:
    flags = [f"--function={function}", *(f"--input={text}" for text in inputs)]
    refuses(PROGRAM, flags, message)
    refuses(PROGRAM, [*flags, "-O0"], message)

# ASan adds a warning of its own to a jump out of so deep a stack.
for flags in ([], ["-O0"]):
    done = run(PROGRAM, "--function=recur", "--input=1", *flags)
    assert done.returncode == 1 and not done.stdout, done
    assert done.stderr.endswith("error: out of stack: the recursion is too deep\n"), done.stderr
