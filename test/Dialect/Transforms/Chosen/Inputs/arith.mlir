func.func @float_folds(%x: f64, %y: f64) -> tensor<23xf64> {
  %zero = arith.constant 0.0 : f64
  %minus_zero = arith.constant -0.0 : f64
  %one = arith.constant 1.0 : f64
  %a = arith.constant -7.5 : f64
  %b = arith.constant 2.0 : f64
  %high = arith.divf %one, %zero : f64
  %low = arith.negf %high : f64
  %nan = arith.divf %zero, %zero : f64
  %nx = arith.negf %x : f64
  %ny = arith.negf %y : f64
  %0 = arith.addf %x, %minus_zero : f64
  %1 = arith.addf %x, %zero : f64
  %2 = arith.addf %a, %b : f64
  %3 = arith.subf %x, %zero : f64
  %4 = arith.subf %x, %minus_zero : f64
  %5 = arith.subf %x, %x : f64
  %6 = arith.mulf %x, %one : f64
  %7 = arith.mulf %x, %zero : f64
  %8 = arith.divf %x, %one : f64
  %9 = arith.divf %x, %x : f64
  %10 = arith.remf %a, %b : f64
  %11 = arith.negf %zero : f64
  %12 = arith.negf %nx : f64
  %13 = arith.mulf %nx, %ny : f64
  %14 = arith.divf %nx, %ny : f64
  %15 = arith.maximumf %x, %low : f64
  %16 = arith.minimumf %x, %high : f64
  %17 = arith.maxnumf %x, %nan : f64
  %18 = arith.minnumf %x, %nan : f64
  %19 = arith.maximumf %a, %b : f64
  %20 = arith.minimumf %a, %b : f64
  %21 = arith.maxnumf %a, %b : f64
  %22 = arith.minnumf %a, %b : f64
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22 : tensor<23xf64>
  return %all : tensor<23xf64>
}

func.func @integer_constants() -> tensor<20xi8> {
  %a = arith.constant -127 : i8
  %b = arith.constant 3 : i8
  %0 = arith.addi %a, %b : i8
  %1 = arith.subi %a, %b : i8
  %2 = arith.muli %a, %b : i8
  %3 = arith.divsi %a, %b : i8
  %4 = arith.divui %a, %b : i8
  %5 = arith.remsi %a, %b : i8
  %6 = arith.remui %a, %b : i8
  %7 = arith.ceildivsi %a, %b : i8
  %8 = arith.ceildivui %a, %b : i8
  %9 = arith.floordivsi %a, %b : i8
  %10 = arith.shli %a, %b : i8
  %11 = arith.shrsi %a, %b : i8
  %12 = arith.shrui %a, %b : i8
  %13 = arith.andi %a, %b : i8
  %14 = arith.ori %a, %b : i8
  %15 = arith.xori %a, %b : i8
  %16 = arith.maxsi %a, %b : i8
  %17 = arith.minsi %a, %b : i8
  %18 = arith.maxui %a, %b : i8
  %19 = arith.minui %a, %b : i8
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19 : tensor<20xi8>
  return %all : tensor<20xi8>
}

func.func @integer_identities(%x: i8, %y: i8) -> tensor<22xi8> {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %ones = arith.constant -1 : i8
  %lowest = arith.constant -128 : i8
  %sum = arith.addi %x, %y : i8
  %difference = arith.subi %x, %y : i8
  %mixed = arith.xori %x, %y : i8
  %0 = arith.addi %difference, %y : i8
  %1 = arith.subi %sum, %y : i8
  %2 = arith.subi %x, %x : i8
  %3 = arith.muli %x, %zero : i8
  %4 = arith.muli %x, %one : i8
  %5 = arith.divsi %x, %one : i8
  %6 = arith.divui %x, %one : i8
  %7 = arith.remsi %x, %one : i8
  %8 = arith.remui %x, %one : i8
  %9 = arith.ceildivsi %x, %one : i8
  %10 = arith.ceildivui %x, %one : i8
  %11 = arith.floordivsi %x, %one : i8
  %12 = arith.shli %x, %zero : i8
  %13 = arith.shrsi %x, %zero : i8
  %14 = arith.shrui %x, %zero : i8
  %15 = arith.andi %x, %ones : i8
  %16 = arith.ori %x, %ones : i8
  %17 = arith.xori %mixed, %y : i8
  %18 = arith.maxsi %x, %lowest : i8
  %19 = arith.minsi %x, %lowest : i8
  %20 = arith.maxui %x, %ones : i8
  %21 = arith.minui %x, %ones : i8
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21 : tensor<22xi8>
  return %all : tensor<22xi8>
}

func.func @constants_that_wrap_when_joined(%x: i8) -> tensor<10xi8> {
  %a = arith.constant 100 : i8
  %b = arith.constant -77 : i8
  %plus = arith.addi %x, %a : i8
  %minus = arith.subi %x, %a : i8
  %from = arith.subi %a, %x : i8
  %times = arith.muli %x, %a : i8
  %0 = arith.addi %plus, %b : i8
  %1 = arith.addi %minus, %b : i8
  %2 = arith.addi %from, %b : i8
  %3 = arith.subi %plus, %b : i8
  %4 = arith.subi %minus, %b : i8
  %5 = arith.subi %from, %b : i8
  %6 = arith.subi %b, %plus : i8
  %7 = arith.subi %b, %minus : i8
  %8 = arith.subi %b, %from : i8
  %9 = arith.muli %times, %b : i8
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : tensor<10xi8>
  return %all : tensor<10xi8>
}

func.func @comparisons(%x: i8, %y: i8, %f: f64) -> tensor<10xi1> {
  %a = arith.constant -3 : i8
  %b = arith.constant 5 : i8
  %zero = arith.constant 0.0 : f64
  %minus_zero = arith.constant -0.0 : f64
  %true = arith.constant true
  %nan = arith.divf %zero, %zero : f64
  %less = arith.cmpi slt, %x, %y : i8
  %below = arith.cmpi ule, %x, %y : i8
  %0 = arith.cmpi sle, %x, %x : i8
  %1 = arith.cmpi ult, %a, %x : i8
  %2 = arith.cmpi ult, %a, %b : i8
  %3 = arith.cmpi slt, %a, %b : i8
  %4 = arith.cmpf olt, %f, %nan : f64
  %5 = arith.cmpf une, %f, %nan : f64
  %6 = arith.cmpf oeq, %f, %f : f64
  %7 = arith.cmpf oge, %minus_zero, %zero : f64
  %8 = arith.xori %less, %true : i1
  %9 = arith.xori %below, %true : i1
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : tensor<10xi1>
  return %all : tensor<10xi1>
}

func.func @selects(%c: i1, %x: i8, %y: i8, %z: i8) -> tensor<6xi8> {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %equal = arith.cmpi eq, %x, %y : i8
  %inner = arith.select %c, %x, %y : i8
  %0 = arith.select %true, %x, %y : i8
  %1 = arith.select %c, %x, %x : i8
  %2 = arith.select %equal, %x, %y : i8
  %3 = arith.select %c, %inner, %z : i8
  %4 = arith.select %c, %z, %inner : i8
  %5 = arith.select %not, %x, %z : i8
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5 : tensor<6xi8>
  return %all : tensor<6xi8>
}

func.func @casts_to_integers(%x: i8, %w: i32) -> tensor<13xi32> {
  %a = arith.constant -3 : i8
  %long = arith.constant 6442450949 : i64
  %far = arith.constant 6442450949 : index
  %negative = arith.constant -2.75 : f64
  %large = arith.constant 3000000000.5 : f64
  %signed = arith.extsi %x : i8 to i16
  %unsigned = arith.extui %x : i8 to i16
  %wide = arith.extsi %x : i8 to i64
  %i = arith.index_cast %w : i32 to index
  %u = arith.index_castui %w : i32 to index
  %j = arith.index_cast %signed : i16 to index
  %0 = arith.extsi %a : i8 to i32
  %1 = arith.extui %a : i8 to i32
  %2 = arith.extsi %signed : i16 to i32
  %3 = arith.extui %unsigned : i16 to i32
  %4 = arith.trunci %long : i64 to i32
  %5 = arith.trunci %wide : i64 to i32
  %6 = arith.fptosi %negative : f64 to i32
  %7 = arith.fptoui %large : f64 to i32
  %8 = arith.index_cast %far : index to i32
  %9 = arith.index_castui %far : index to i32
  %10 = arith.index_cast %i : index to i32
  %11 = arith.index_castui %u : index to i32
  %12 = arith.index_cast %j : index to i32
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12 : tensor<13xi32>
  return %all : tensor<13xi32>
}

func.func @casts_to_floats(%x: f32) -> (f64, f64, f64, f32, f32) {
  %a = arith.constant -3 : i8
  %tenth = arith.constant 0.1 : f32
  %exact = arith.constant -2.5 : f64
  %wide = arith.extf %x : f32 to f64
  %0 = arith.sitofp %a : i8 to f64
  %1 = arith.uitofp %a : i8 to f64
  %2 = arith.extf %tenth : f32 to f64
  %3 = arith.truncf %exact : f64 to f32
  %4 = arith.truncf %wide : f64 to f32
  return %0, %1, %2, %3, %4 : f64, f64, f64, f32, f32
}

func.func @bits() -> i32 {
  %x = arith.constant -1.5 : f32
  %0 = arith.bitcast %x : f32 to i32
  return %0 : i32
}

func.func @bits_by_hand() -> i32 {
  %0 = arith.constant 0xBFC00000 : i32
  return %0 : i32
}
