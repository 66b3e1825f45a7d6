"""Prints a function that squares a dynamic tensor inside many loops and branches."""

DEPTH = 20


def nest(n):
    """Defines %y{n} from %x{n}."""
    if n == DEPTH:
        return f"%y{n} = arith.mulf %x{n}, %x{n} : !vector"
    return f"""%y{n} = scf.if %enters -> !vector {{
      %last{n} = scf.for %i{n} = %c0 to %trips step %c1 iter_args(%x{n + 1} = %x{n}) -> !vector {{
        {nest(n + 1)}
        scf.yield %y{n + 1} : !vector
      }}
      scf.yield %last{n} : !vector
    }} else {{
      scf.yield %x{n} : !vector
    }}"""


print(f"""!vector = tensor<?xf64>
func.func @main(%x0: !vector, %enters: i1, %trips: index) -> !vector {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  {nest(0)}
  return %y0 : !vector
}}""")
