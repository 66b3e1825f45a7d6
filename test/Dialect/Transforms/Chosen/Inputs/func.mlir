func.func @subtract(%x: f64, %y: f64) -> f64 {
  %0 = arith.subf %x, %y : f64
  return %0 : f64
}

func.func @known_callee(%x: f64, %y: f64) -> f64 {
  %callee = func.constant @subtract : (f64, f64) -> f64
  %0 = func.call_indirect %callee(%y, %x) : (f64, f64) -> f64
  return %0 : f64
}

func.func @known_callee_by_hand(%x: f64, %y: f64) -> f64 {
  %0 = arith.subf %y, %x : f64
  return %0 : f64
}
