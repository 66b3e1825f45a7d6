// The final power of a fading sum of stereo frames, which is turned down whenever it is too loud.
func.func @limiter(%frames: tensor<?x2xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %half = arith.constant 0.5 : f64
  %one = arith.constant 1.0 : f64
  %count = tensor.dim %frames, %c0 : tensor<?x2xf64>
  %silence = signal.silence
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%state = %silence) -> !signal.stereo {
    %left = tensor.extract %frames[%i, %c0] : tensor<?x2xf64>
    %right = tensor.extract %frames[%i, %c1] : tensor<?x2xf64>
    %frame = signal.join %left, %right
    %faded = signal.gain %state, %half
    %sum = signal.mix %faded, %frame
    %power = signal.dot %sum, %sum
    %is_loud = arith.cmpf ogt, %power, %one : f64
    %next = scf.if %is_loud -> !signal.stereo {
      %factor = arith.divf %one, %power : f64
      %quiet = signal.gain %sum, %factor
      scf.yield %quiet : !signal.stereo
    } else {
      scf.yield %sum : !signal.stereo
    }
    scf.yield %next : !signal.stereo
  }
  %result = signal.dot %last, %last
  return %result : f64
}
