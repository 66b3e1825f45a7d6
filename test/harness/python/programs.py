"""Small programs."""

LOSS = """func.func @main(%w: tensor<?xf64>, %x: tensor<?xf64>) -> f64 {
  %sine = math.sin %w : tensor<?xf64>
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.dot ins(%sine, %x : tensor<?xf64>, tensor<?xf64>)
                    outs(%zero : tensor<f64>) -> tensor<f64>
  %loss = tensor.extract %sum[] : tensor<f64>
  return %loss : f64
}"""


def identity(type):
    return f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}"
