func.func @rank(%x: tensor<2x?xi8>) -> index {
  %0 = tensor.rank %x : tensor<2x?xi8>
  return %0 : index
}

func.func @rank_by_hand(%x: tensor<2x?xi8>) -> index {
  %0 = arith.constant 2 : index
  return %0 : index
}

func.func @sizes(%x: tensor<2x?xi8>, %y: tensor<?xi8>, %v: i8) -> (index, index, tensor<?xi8>, tensor<4xi8>, tensor<?xindex>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %0 = tensor.dim %x, %c0 : tensor<2x?xi8>
  %n = tensor.dim %y, %c0 : tensor<?xi8>
  %axis = arith.remui %n, %c3 : index
  %loose = tensor.cast %x : tensor<2x?xi8> to tensor<?x?xi8>
  %1 = tensor.dim %loose, %axis : tensor<?x?xi8>
  %three = tensor.empty(%c3) : tensor<?xi8>
  %2 = linalg.fill ins(%v : i8) outs(%three : tensor<?xi8>) -> tensor<?xi8>
  %some = tensor.empty(%n) : tensor<?xi8>
  %four = tensor.cast %some : tensor<?xi8> to tensor<4xi8>
  %3 = linalg.fill ins(%v : i8) outs(%four : tensor<4xi8>) -> tensor<4xi8>
  %4 = tensor.generate %c3 {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return %0, %1, %2, %3, %4 : index, index, tensor<?xi8>, tensor<4xi8>, tensor<?xindex>
}

func.func @casts(%x: tensor<4x?xi8>, %y: tensor<?xi8>, %z: tensor<4xi8>, %v: i8) -> (tensor<4x?xi8>, tensor<?x?xi8>, tensor<4xi8>, tensor<2xi8>, tensor<?xi8>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %0 = tensor.cast %x : tensor<4x?xi8> to tensor<4x?xi8>
  %columns = tensor.cast %x : tensor<4x?xi8> to tensor<?x?xi8>
  %1 = tensor.cast %columns : tensor<?x?xi8> to tensor<?x?xi8>
  %back = tensor.cast %1 : tensor<?x?xi8> to tensor<4x?xi8>
  %filled = linalg.fill ins(%v : i8) outs(%y : tensor<?xi8>) -> tensor<?xi8>
  %2 = tensor.cast %filled : tensor<?xi8> to tensor<4xi8>
  %n = tensor.dim %y, %c0 : tensor<?xi8>
  %half = arith.divui %n, %c2 : index
  %part = tensor.extract_slice %y[1] [%half] [2] : tensor<?xi8> to tensor<?xi8>
  %3 = tensor.cast %part : tensor<?xi8> to tensor<2xi8>
  %loose = tensor.cast %z : tensor<4xi8> to tensor<?xi8>
  %4 = tensor.insert %v into %loose[%c2] : tensor<?xi8>
  %5 = tensor.insert %v into %back[%c2, %c0] : tensor<4x?xi8>
  return %5, %1, %2, %3, %4 : tensor<4x?xi8>, tensor<?x?xi8>, tensor<4xi8>, tensor<2xi8>, tensor<?xi8>
}

func.func @elements(%x: tensor<2x2xf64>, %a: f64, %b: f64) -> (f64, f64, f64, f64, f64, tensor<2xf64>, tensor<2xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant -0.0 : f64
  %half = arith.constant 0.5 : f64
  %table = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf64>
  %0 = tensor.extract %table[%c1, %c0] : tensor<2x2xf64>
  %listed = tensor.from_elements %zero, %a, %b, %half : tensor<2x2xf64>
  %1 = tensor.extract %listed[%c1, %c0] : tensor<2x2xf64>
  %written = tensor.insert %a into %x[%c0, %c1] : tensor<2x2xf64>
  %2 = tensor.extract %written[%c0, %c1] : tensor<2x2xf64>
  %filled = linalg.fill ins(%b : f64) outs(%x : tensor<2x2xf64>) -> tensor<2x2xf64>
  %3 = tensor.extract %filled[%c1, %c1] : tensor<2x2xf64>
  %loose = tensor.cast %x : tensor<2x2xf64> to tensor<?x?xf64>
  %4 = tensor.extract %loose[%c1, %c0] : tensor<?x?xf64>
  %5 = tensor.from_elements %zero, %half : tensor<2xf64>
  %6 = tensor.splat %zero : tensor<2xf64>
  return %0, %1, %2, %3, %4, %5, %6 : f64, f64, f64, f64, f64, tensor<2xf64>, tensor<2xf64>
}

func.func @reshapes_undone(%x: tensor<2x3xi8>, %y: tensor<6xi8>, %z: tensor<?xi8>) -> (tensor<2x3xi8>, tensor<6xi8>, tensor<?xi8>) {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
  %0 = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xi8> into tensor<2x3xi8>
  %rows = tensor.expand_shape %y [[0, 1]] output_shape [3, 2] : tensor<6xi8> into tensor<3x2xi8>
  %1 = tensor.collapse_shape %rows [[0, 1]] : tensor<3x2xi8> into tensor<6xi8>
  %shape = arith.constant dense<4> : tensor<1xindex>
  %2 = tensor.reshape %z(%shape) : (tensor<?xi8>, tensor<1xindex>) -> tensor<?xi8>
  return %0, %1, %2 : tensor<2x3xi8>, tensor<6xi8>, tensor<?xi8>
}

func.func @reshapes_composed(%x: tensor<2x3x2xi8>, %y: tensor<12xi8>, %z: tensor<6x2xi8>) -> (tensor<12xi8>, tensor<2x3x2xi8>, tensor<2x6xi8>, tensor<2x3x2xi8>) {
  %rows = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x3x2xi8> into tensor<6x2xi8>
  %0 = tensor.collapse_shape %rows [[0, 1]] : tensor<6x2xi8> into tensor<12xi8>
  %pairs = tensor.expand_shape %y [[0, 1]] output_shape [6, 2] : tensor<12xi8> into tensor<6x2xi8>
  %1 = tensor.expand_shape %pairs [[0, 1], [2]] output_shape [2, 3, 2] : tensor<6x2xi8> into tensor<2x3x2xi8>
  %cube = tensor.expand_shape %y [[0, 1, 2]] output_shape [2, 2, 3] : tensor<12xi8> into tensor<2x2x3xi8>
  %2 = tensor.collapse_shape %cube [[0], [1, 2]] : tensor<2x2x3xi8> into tensor<2x6xi8>
  %flat = tensor.collapse_shape %z [[0, 1]] : tensor<6x2xi8> into tensor<12xi8>
  %3 = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 2] : tensor<12xi8> into tensor<2x3x2xi8>
  return %0, %1, %2, %3 : tensor<12xi8>, tensor<2x3x2xi8>, tensor<2x6xi8>, tensor<2x3x2xi8>
}

func.func @collapses(%x: tensor<2x2xi8>, %a: i8, %b: i8) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<?xi8>) {
  %filled = linalg.fill ins(%a : i8) outs(%x : tensor<2x2xi8>) -> tensor<2x2xi8>
  %0 = tensor.collapse_shape %filled [[0, 1]] : tensor<2x2xi8> into tensor<4xi8>
  %splat = tensor.splat %b : tensor<2x2xi8>
  %1 = tensor.collapse_shape %splat [[0, 1]] : tensor<2x2xi8> into tensor<4xi8>
  %listed = tensor.from_elements %a, %b, %a, %a : tensor<2x2xi8>
  %2 = tensor.collapse_shape %listed [[0, 1]] : tensor<2x2xi8> into tensor<4xi8>
  %loose = tensor.cast %x : tensor<2x2xi8> to tensor<?x2xi8>
  %3 = tensor.collapse_shape %loose [[0, 1]] : tensor<?x2xi8> into tensor<?xi8>
  return %0, %1, %2, %3 : tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<?xi8>
}

func.func @expansions(%x: tensor<4xi8>, %a: i8, %b: i8) -> (tensor<2x2xi8>, tensor<2x2xi8>, tensor<2x2xi8>, tensor<1x?xi8>) {
  %c4 = arith.constant 4 : index
  %filled = linalg.fill ins(%a : i8) outs(%x : tensor<4xi8>) -> tensor<4xi8>
  %0 = tensor.expand_shape %filled [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>
  %splat = tensor.splat %b : tensor<4xi8>
  %1 = tensor.expand_shape %splat [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>
  %listed = tensor.from_elements %a, %b, %a, %a : tensor<4xi8>
  %2 = tensor.expand_shape %listed [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>
  %loose = tensor.cast %x : tensor<4xi8> to tensor<?xi8>
  %3 = tensor.expand_shape %loose [[0, 1]] output_shape [1, %c4] : tensor<?xi8> into tensor<1x?xi8>
  return %0, %1, %2, %3 : tensor<2x2xi8>, tensor<2x2xi8>, tensor<2x2xi8>, tensor<1x?xi8>
}

func.func @concats(%x: tensor<2x4xi8>, %y: tensor<1x?xi8>) -> (tensor<2x4xi8>, tensor<?x4xi8>, tensor<?x?xi8>) {
  %0 = tensor.concat dim(0) %x : (tensor<2x4xi8>) -> tensor<2x4xi8>
  %1 = tensor.concat dim(1) %x : (tensor<2x4xi8>) -> tensor<?x4xi8>
  %2 = tensor.concat dim(0) %y, %x : (tensor<1x?xi8>, tensor<2x4xi8>) -> tensor<?x?xi8>
  return %0, %1, %2 : tensor<2x4xi8>, tensor<?x4xi8>, tensor<?x?xi8>
}

func.func @slices_read(%x: tensor<5xi8>, %y: tensor<2xi8>) -> (tensor<5xi8>, tensor<2xi8>, tensor<?xi8>, tensor<2xi8>) {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %back = arith.constant -3 : index
  %0 = tensor.extract_slice %x[0] [5] [1] : tensor<5xi8> to tensor<5xi8>
  %written = tensor.insert_slice %y into %x[1] [2] [2] : tensor<2xi8> into tensor<5xi8>
  %1 = tensor.extract_slice %written[1] [2] [2] : tensor<5xi8> to tensor<2xi8>
  %2 = tensor.extract_slice %x[%c4] [%c2] [%back] : tensor<5xi8> to tensor<?xi8>
  %loose = tensor.cast %x : tensor<5xi8> to tensor<?xi8>
  %3 = tensor.extract_slice %loose[1] [2] [3] : tensor<?xi8> to tensor<2xi8>
  return %0, %1, %2, %3 : tensor<5xi8>, tensor<2xi8>, tensor<?xi8>, tensor<2xi8>
}

func.func @slices_written(%x: tensor<5xi8>, %y: tensor<2xi8>, %z: tensor<?xi8>) -> (tensor<5xi8>, tensor<5xi8>, tensor<?xi8>, tensor<5xi8>) {
  %c4 = arith.constant 4 : index
  %back = arith.constant -1 : index
  %read = tensor.extract_slice %x[1] [2] [2] : tensor<5xi8> to tensor<2xi8>
  %0 = tensor.insert_slice %read into %x[1] [2] [2] : tensor<2xi8> into tensor<5xi8>
  %1 = tensor.insert_slice %y into %x[%c4] [2] [%back] : tensor<2xi8> into tensor<5xi8>
  %loose = tensor.cast %x : tensor<5xi8> to tensor<?xi8>
  %2 = tensor.insert_slice %y into %loose[0] [2] [3] : tensor<2xi8> into tensor<?xi8>
  %3 = tensor.insert_slice %z into %x[1] [%c4] [1] : tensor<?xi8> into tensor<5xi8>
  return %0, %1, %2, %3 : tensor<5xi8>, tensor<5xi8>, tensor<?xi8>, tensor<5xi8>
}

func.func @pads(%x: tensor<2xi8>, %v: i8) -> (tensor<5xi8>, tensor<2xi8>, tensor<?xi8>, tensor<?xi8>) {
  %c2 = arith.constant 2 : index
  %filled = linalg.fill ins(%v : i8) outs(%x : tensor<2xi8>) -> tensor<2xi8>
  %0 = tensor.pad %filled low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %v : i8
  } : tensor<2xi8> to tensor<5xi8>
  %1 = tensor.pad %x low[0] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : i8
  } : tensor<2xi8> to tensor<2xi8>
  %loose = tensor.cast %x : tensor<2xi8> to tensor<?xi8>
  %2 = tensor.pad %loose low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %v : i8
  } : tensor<?xi8> to tensor<?xi8>
  %3 = tensor.pad %x low[%c2] high[1] {
  ^bb0(%i: index):
    %position = arith.index_cast %i : index to i8
    tensor.yield %position : i8
  } : tensor<2xi8> to tensor<?xi8>
  return %0, %1, %2, %3 : tensor<5xi8>, tensor<2xi8>, tensor<?xi8>, tensor<?xi8>
}
