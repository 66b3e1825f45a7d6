"""The named ops of `linalg`. Their `outs` are arguments, and so carry a value."""

from harness.rules.row import row, static_and_dynamic

SIZES = {"n": 2, "c": 2, "f": 3, "g": 2, "m": 2, "b": 2, "i": 3, "j": 2, "k": 4}
# For each spatial dimension: the output's size, the window's, the stride and the dilation.
WINDOWS = {"d": (2, 2, 1, 1), "h": (2, 2, 1, 2), "w": (3, 3, 2, 1)}
ZERO_POINTS = ["i32 in -2..2"] * 2


def named(op, inputs, output, attributes="", variant=""):
    operands = dict(zip("abcd", inputs, strict=False))
    arguments = ", ".join(f"{name}: {type}" for name, type in operands.items())
    names, types = (", ".join(sign + name for name in operands) for sign in "%$")
    body = f"%r = linalg.{op} {attributes} ins({names} : {types}) outs(%o : $o) -> $r"
    return row(f"linalg.{op} {variant}".strip(), f"{arguments}, o: {output} -> r: {output}", body)


def tensor(letters, sizes=SIZES, dynamic="", element="f64"):
    dims = ["?" * (letter in dynamic) + str(sizes[letter]) for letter in letters]
    return f"<{'x'.join([*dims, element])}>"


def contraction(op, formula, attributes="", dynamic="", extra=()):
    *inputs, output = (tensor(term, dynamic=dynamic) for term in formula.split())
    variant = formula + ", dynamic" * bool(dynamic)
    return named(op, [*inputs, *extra], output, attributes, variant)


def maps(formula):
    dims = ", ".join(sorted(set(formula) - {" "}))
    each = (f"affine_map<({dims}) -> ({', '.join(term)})>" for term in formula.split())
    return f"indexing_maps = [{', '.join(each)}]"


def windowed(op, image, window, output, is_strided=True, dynamic="", element="f64"):
    """A convolution or a pooling, from the layouts of its three operands."""
    spatial = [letter for letter in image if letter in WINDOWS]
    images, windows, outputs = dict(SIZES), dict(SIZES), dict(SIZES)
    strides, dilations = [], []
    for letter in spatial:
        outputs[letter], windows[letter], *steps = WINDOWS[letter]
        stride, dilation = steps if is_strided else (1, 1)
        dilation += is_strided and len(spatial) == 1
        images[letter] = (outputs[letter] - 1) * stride + (windows[letter] - 1) * dilation + 1
        strides.append(stride)
        dilations.append(dilation)
    vector = f"tensor<{len(spatial)}xi64>"
    steps = f"{{strides = dense<{strides}> : {vector}, dilations = dense<{dilations}> : {vector}}}"
    inputs = [tensor(image, images, dynamic, element), tensor(window, windows, dynamic, element)]
    inputs += ZERO_POINTS * op.endswith("_q")
    variant = "strided" * is_strided + " dynamic" * bool(dynamic)
    result = tensor(output, outputs, dynamic, element)
    return named(op, inputs, result, steps * is_strided, variant)


def convolution(op, **options):
    image, window = op.removesuffix("_q").split("_")[-2:]
    is_depthwise = op.startswith("depthwise")
    output = image + "m" * ("m" in window) if is_depthwise else image.replace("c", "f")
    return windowed(op, image, window, output, **options)


def phased(size, stride, dilation, spare, dynamic=""):
    """A convolution whose image has `spare` elements that no window reaches."""
    length = 6 * stride + (size - 1) * dilation + 1 + spare
    inputs = [f"<1x{dynamic}{length}x2>", f"<{size}x2x2>"]
    steps = ", ".join(
        f"{name} = dense<{step}> : tensor<1xi64>"
        for name, step in [("strides", stride), ("dilations", dilation)]
    )
    variant = f"of {size} by {stride} and {dilation}{dynamic}"
    return named("conv_1d_nwc_wcf", inputs, f"<1x{dynamic}7x2>", f"{{{steps}}}", variant)


def pooling(op, **options):
    image = op.split("_")[1]
    window = [letter for letter in image if letter in WINDOWS]
    element = "i32" if op.endswith("unsigned") else "f64"
    return windowed(op, image, window, image, element=element, **options)


CONVOLUTION_OPS = """
    conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw
    conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q
    conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q
    conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm"""

POOLING_OPS = """
    pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max
    pooling_ndhwc_min pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min
    pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned
    pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum"""

CONVOLUTIONS = [
    *(convolution(op) for op in CONVOLUTION_OPS.split()),
    *(windowed(f"conv_{len(s)}d", s, s, s, is_strided=False) for s in ["w", "hw", "dhw"]),
    convolution("conv_2d_nhwc_hwcf", is_strided=False),
    convolution("conv_2d_nchw_fchw", dynamic="nhw"),
    convolution("conv_1d_nwc_wcf", is_strided=False, dynamic="nwcf"),
    *(phased(*shape) for shape in [(5, 2, 1, 1), (4, 3, 2, 0), (5, 4, 6, 3), (2, 3, 1, 2)]),
    phased(4, 3, 2, 1, dynamic="?"),
]

POOLINGS = [
    *(pooling(op) for op in POOLING_OPS.split()),
    pooling("pooling_nhwc_max", is_strided=False, dynamic="nhw"),
    pooling("pooling_nwc_sum", dynamic="nw"),
]

# fmt: off
ANY, POSITIVE = "<5>", "<5> in 0.5..2"
ELEMENTWISE = [
    *(named(op, [ANY], ANY) for op in
      ["abs", "ceil", "copy", "erf", "exp", "floor", "negf", "round", "square", "tanh"]),
    *(named(op, [POSITIVE], ANY) for op in ["log", "reciprocal", "rsqrt", "sqrt"]),
    *(named(op, [ANY, ANY], ANY) for op in ["add", "max", "min", "mul", "sub"]),
    *(named(op, [POSITIVE, POSITIVE], ANY) for op in ["div", "powf"]),
    named("mul", ["<?2x?3>"] * 2, "<?2x?3>", variant="dynamic"),
    named("copy", ["<5xf32>"], ANY, variant="widening"),
    named("select", ["<5xi1>", ANY, ANY], ANY),
    named("div_unsigned", ["<5xi32>", "<5xi32> in 1..4"], "<5xi32>"),
    named("elementwise", [ANY], ANY, "kind = #linalg.elementwise_kind<tanh>"),
    contraction("elementwise", "ji j ij",
                f"kind = #linalg.elementwise_kind<mul> {maps('ji j ij')}"),
]

CONTRACTIONS = [
    named("dot", [ANY, ANY], "<>"),
    contraction("matvec", "ik k i"),
    contraction("vecmat", "k kj j"),
    contraction("matmul", "ik kj ij"),
    contraction("matmul", "ik kj ij", dynamic="ijk"),
    contraction("matmul", "ki jk ij", maps("ki jk ij")),
    contraction("matmul", "k kj ij", maps("k kj ij")),
    named("matmul", ["<3x4xf32>", "<4x2xf32>"], "<3x2>", variant="widening"),
    contraction("batch_matvec", "bik bk bi"),
    contraction("batch_vecmat", "bk bkj bj"),
    contraction("batch_matmul", "bik bkj bij"),
    contraction("batch_matmul", "bik bkj bij", dynamic="bk"),
    contraction("batch_reduce_matmul", "bik bkj ij"),
    contraction("mmt4d", "mcik ncjk mnij"),
    contraction("batch_mmt4d", "bmcik bncjk bmnij"),
    contraction("contract", "kbic jckb jbi", maps("kbic jckb jbi")),
    contraction("quantized_matmul", "ik kj ij", extra=ZERO_POINTS),
    contraction("quantized_batch_matmul", "bik bkj bij", extra=ZERO_POINTS),
]

OTHERS = [
    named("fill", ["f64"], "<2x?3>"),
    named("fill_rng_2d", ["f64", "f64", "i32"], "<2x3>"),
    *static_and_dynamic("linalg.broadcast", "x: <?3>, o: <2x?3x?2> -> r: <2x?3x?2>",
        "%r = linalg.broadcast ins(%x : $x) outs(%o : $o) dimensions = [0, 2]"),
    *static_and_dynamic("linalg.transpose", "x: <2x?3x4>, o: <?3x4x2> -> r: <?3x4x2>",
        "%r = linalg.transpose ins(%x : $x) outs(%o : $o) permutation = [1, 2, 0]"),
    *static_and_dynamic("linalg.map", "a: <?5>, b: <?5> -> r: <?5>",
        "%r = linalg.map { math.atan2 } ins(%a, %b : $a, $b) outs(%a : $a)"),
    *(row(f"linalg.reduce {op}", "x: <2x?3x2>, o: <?3> -> r: <?3>",
          f"%r = linalg.reduce {{ {op} }} ins(%x : $x) outs(%o : $o) dimensions = [0, 2]")
      for op in ["arith.addf", "arith.mulf", "arith.maximumf", "arith.minnumf"]),
    row("linalg.reduce of integers", "x: <2x3xi32>, o: <i32> -> r: <i32>",
        "%r = linalg.reduce { arith.maxsi } ins(%x : $x) outs(%o : $o) dimensions = [0, 1]"),
    *static_and_dynamic("linalg.softmax", "x: <?2x?3x2> -> r: <?2x?3x2>",
        "%r = linalg.softmax dimension(1) ins(%x : $x) outs(%x : $x) -> $r"),
    row("linalg.pack", "x: <4x6> -> r: <2x2x3x2>", """
        %r = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2]
            into %empty : $x -> $r"""),
    *static_and_dynamic("linalg.pack, padded", "x: <?5x2>, p: f64, o: <?2x2x3> -> r: <?2x2x3>", """
        %r = linalg.pack %x padding_value(%p : f64) inner_dims_pos = [0] inner_tiles = [3]
            into %o : $x -> $r"""),
    row("linalg.unpack", "x: <2x2x3x2> -> r: <4x6>", """
        %r = linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2]
            into %empty : $x -> $r"""),
    *static_and_dynamic("linalg.unpack, cropped", "x: <?2x2x3>, o: <?5x2> -> r: <?5x2>",
        "%r = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [3] into %o : $x -> $r"),
]
