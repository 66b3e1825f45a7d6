// In each @..._results, an op gives a value twice, one from outside, and one that nothing uses.

func.func @for_results(%x: f64, %y: f64) -> (f64, f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:4 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %x, %same = %y, %unused = %y) -> (f64, f64, f64, f64) {
    %product = arith.mulf %a, %same : f64
    %next = arith.subf %product, %b : f64
    scf.yield %next, %next, %same, %product : f64, f64, f64, f64
  }
  return %r#0, %r#1, %r#2 : f64, f64, f64
}

func.func @while_results(%x: f64, %y: f64) -> (f64, f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:5 = scf.while (%i = %c0, %a = %x) : (index, f64) -> (index, f64, f64, f64, f64) {
    %more = arith.cmpi slt, %i, %c3 : index
    %twice = arith.addf %a, %a : f64
    scf.condition(%more) %i, %twice, %twice, %y, %a : index, f64, f64, f64, f64
  } do {
  ^bb0(%i: index, %a: f64, %b: f64, %outer: f64, %unused: f64):
    %j = arith.addi %i, %c1 : index
    %product = arith.mulf %a, %outer : f64
    %next = arith.subf %product, %b : f64
    scf.yield %j, %next : index, f64
  }
  return %r#1, %r#2, %r#3 : f64, f64, f64
}

func.func @if_results(%c: i1, %x: f64, %y: f64) -> (f64, f64, f64) {
  %r:4 = scf.if %c -> (f64, f64, f64, f64) {
    %sum = arith.addf %x, %y : f64
    scf.yield %sum, %sum, %y, %x : f64, f64, f64, f64
  } else {
    scf.yield %x, %x, %y, %y : f64, f64, f64, f64
  }
  return %r#0, %r#1, %r#2 : f64, f64, f64
}

func.func @switch_results(%key: index, %x: f64, %y: f64) -> (f64, f64, f64) {
  %r:4 = scf.index_switch %key -> f64, f64, f64, f64
  case 1 {
    %sum = arith.addf %x, %y : f64
    scf.yield %sum, %sum, %y, %x : f64, f64, f64, f64
  }
  default {
    scf.yield %x, %x, %y, %y : f64, f64, f64, f64
  }
  return %r#0, %r#1, %r#2 : f64, f64, f64
}

func.func @region_results(%x: f64, %y: f64) -> (f64, f64, f64, f64) {
  %r:4 = scf.execute_region -> (f64, f64, f64, f64) no_inline {
    %sum = arith.addf %x, %y : f64
    scf.yield %sum, %sum, %y, %x : f64, f64, f64, f64
  }
  %inlined = scf.execute_region -> f64 {
    %difference = arith.subf %x, %y : f64
    scf.yield %difference : f64
  }
  return %r#0, %r#1, %r#2, %inlined : f64, f64, f64, f64
}

func.func @few_trips(%x: i8, %y: i8) -> (i8, i8, i8) {
  %low = arith.constant -3 : i8
  %high = arith.constant 2 : i8
  %step = arith.constant 5 : i8
  %once = scf.for %i = %low to %high step %step iter_args(%a = %x) -> i8 : i8 {
    %next = arith.muli %a, %i : i8
    scf.yield %next : i8
  }
  %backward = scf.for %i = %high to %low step %step iter_args(%a = %x) -> i8 : i8 {
    scf.yield %i : i8
  }
  %empty = scf.for %i = %y to %y step %step iter_args(%a = %x) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %once, %backward, %empty : i8, i8, i8
}

func.func @known_conditions(%c: i1, %d: i1, %x: f64, %y: f64) -> (f64, f64, f64, f64, i1, i1) {
  %true = arith.constant true
  %false = arith.constant false
  %c2 = arith.constant 2 : index
  %0 = scf.if %false -> f64 {
    scf.yield %x : f64
  } else {
    %sum = arith.addf %x, %y : f64
    scf.yield %sum : f64
  }
  %1 = scf.index_switch %c2 -> f64
  case 1 { scf.yield %x : f64 }
  case 2 { scf.yield %y : f64 }
  default { scf.yield %0 : f64 }
  %not = arith.xori %c, %true : i1
  %2 = scf.if %not -> f64 {
    %chosen = arith.select %c, %x, %y : f64
    %square = arith.mulf %chosen, %chosen : f64
    scf.yield %square : f64
  } else {
    scf.yield %x : f64
  }
  %3:3 = scf.if %d -> (f64, i1, i1) {
    scf.yield %x, %true, %false : f64, i1, i1
  } else {
    scf.yield %y, %false, %true : f64, i1, i1
  }
  return %0, %1, %2, %3#0, %3#1, %3#2 : f64, f64, f64, f64, i1, i1
}

func.func @neighbouring_branches(%c: i1, %d: i1, %x: f64, %y: f64) -> (f64, f64) {
  %cell = memref.alloca() : memref<f64>
  memref.store %x, %cell[] : memref<f64>
  scf.if %d {
    memref.store %y, %cell[] : memref<f64>
  } else {
  }
  %stored = memref.load %cell[] : memref<f64>
  %first = scf.if %c -> f64 {
    %sum = arith.addf %x, %y : f64
    scf.yield %sum : f64
  } else {
    scf.yield %y : f64
  }
  %second = scf.if %c -> f64 {
    scf.yield %first : f64
  } else {
    %product = arith.mulf %first, %x : f64
    scf.yield %product : f64
  }
  return %stored, %second : f64, f64
}

func.func @while_forwards(%x: i8) -> (i8, i8, i8, i1) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c3 = arith.constant 3 : i8
  %swapped:2 = scf.while (%i = %c0, %a = %x) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %c3 : i8
    scf.condition(%more) %a, %i : i8, i8
  } do {
  ^bb0(%a: i8, %i: i8):
    %j = arith.addi %i, %c1 : i8
    %next = arith.subi %i, %a : i8
    scf.yield %j, %next : i8, i8
  }
  %flagged:2 = scf.while (%i = %c0) : (i8) -> (i8, i1) {
    %more = arith.cmpi slt, %i, %c3 : i8
    scf.condition(%more) %i, %more : i8, i1
  } do {
  ^bb0(%i: i8, %more: i1):
    %step = arith.select %more, %c1, %c3 : i8
    %j = arith.addi %i, %step : i8
    scf.yield %j : i8
  }
  return %swapped#0, %swapped#1, %flagged#0, %flagged#1 : i8, i8, i8, i1
}

// The dynamic result keeps this branch from becoming a select.
func.func @branch_gives_condition(%c: i1, %x: tensor<?xi8>, %y: tensor<?xi8>) -> (tensor<?xi8>, tensor<?xi8>, i1, i1) {
  %true = arith.constant true
  %false = arith.constant false
  %r:4 = scf.if %c -> (tensor<?xi8>, tensor<?xi8>, i1, i1) {
    scf.yield %x, %y, %true, %false : tensor<?xi8>, tensor<?xi8>, i1, i1
  } else {
    scf.yield %y, %y, %false, %true : tensor<?xi8>, tensor<?xi8>, i1, i1
  }
  return %r#0, %r#1, %r#2, %r#3 : tensor<?xi8>, tensor<?xi8>, i1, i1
}
