func.func @maps(%i: index, %j: index) -> tensor<8xindex> {
  %a = arith.constant -7 : index
  %b = arith.constant 3 : index
  %sum = affine.apply affine_map<(i)[j] -> (i * 3 - j + 1)>(%i)[%j]
  %0 = affine.apply affine_map<()[a, b] -> (a floordiv b)>()[%a, %b]
  %1 = affine.apply affine_map<()[a, b] -> (a mod b)>()[%a, %b]
  %2 = affine.min affine_map<(a, b) -> (a floordiv 2, b)>(%a, %b)
  %3 = affine.max affine_map<(a, b) -> (a mod 6, b)>(%a, %b)
  %4 = affine.apply affine_map<(s, i)[a] -> (s * 2 - i + a)>(%sum, %i)[%a]
  %5 = affine.min affine_map<(s, j, b) -> (s + j, b)>(%sum, %j, %b)
  %6 = affine.max affine_map<(s, j, a) -> (s - j, a)>(%sum, %j, %a)
  %7 = affine.apply affine_map<(i, j) -> (j)>(%i, %j)
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : tensor<8xindex>
  return %all : tensor<8xindex>
}
