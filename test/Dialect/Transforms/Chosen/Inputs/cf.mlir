func.func @jumps(%x: f64, %y: f64) -> f64 {
  %true = arith.constant true
  %false = arith.constant false
  cf.assert %true, "holds"
  cf.cond_br %true, ^second(%y, %x : f64, f64), ^wrong
^second(%a: f64, %b: f64):
  cf.cond_br %false, ^wrong, ^third
^third:
  %difference = arith.subf %a, %b : f64
  cf.br ^last(%difference : f64)
^last(%result: f64):
  return %result : f64
^wrong:
  return %x : f64
}

func.func @jumps_by_hand(%x: f64, %y: f64) -> f64 {
  %0 = arith.subf %y, %x : f64
  return %0 : f64
}

func.func @one_successor(%which: i1, %x: f64, %y: f64) -> f64 {
  cf.cond_br %which, ^join(%x : f64), ^join(%y : f64)
^join(%picked: f64):
  return %picked : f64
}

func.func @one_successor_by_hand(%which: i1, %x: f64, %y: f64) -> f64 {
  %0 = arith.select %which, %x, %y : f64
  return %0 : f64
}
