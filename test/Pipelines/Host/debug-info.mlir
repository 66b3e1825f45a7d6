// LLVM accepts the debug information of derivatives, and of what they inline.

// DEFINE: %{verify} = --tad-to-linalg --mlir-print-debuginfo \
// DEFINE:   | mlir-opt --convert-to-llvm --mlir-print-debuginfo | mlir-translate --mlir-to-llvmir \
// DEFINE:   | opt -S -passes=verify 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: tensor-opt %s --tad-derive=function=f --tad-derive="function=f mode=split" %{verify} \
// RUN:   --check-prefixes=CHECK,DERIVED
// RUN: tensor-opt %s %{verify}

// CHECK-DAG:   distinct !DISubprogram(name: "f", linkageName: "_Z1fd"
// CHECK-DAG:   !DILocation(line: 3, {{.*}} inlinedAt:
// DERIVED-DAG: distinct !DISubprogram(name: "f_grad", linkageName: "f_grad"
// DERIVED-DAG: distinct !DISubprogram(name: "f_forward"
// DERIVED-DAG: distinct !DISubprogram(name: "f_backward"

#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file,
                              isOptimized = false, emissionKind = Full>
#type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal>
#g = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "g",
                         file = #file, subprogramFlags = Definition, type = #type>
#f = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, scope = #file, name = "f", linkageName = "_Z1fd",
                         file = #file, subprogramFlags = Definition, type = #type>
#slope = #llvm.di_subprogram<id = distinct[3]<>, compileUnit = #unit, scope = #file, name = "slope",
                             file = #file, subprogramFlags = Definition, type = #type>
#block = #llvm.di_lexical_block<scope = #g, file = #file, line = 2>

func.func @g(%x: f64) -> f64 {
  %y = math.sin %x : f64 loc(fused<#block>["a.c":3:1])
  return %y : f64 loc(fused<#g>["a.c":4:1])
} loc(fused<#g>["a.c":1:1])

func.func @f(%x: f64) -> f64 {
  %y = call @g(%x) : (f64) -> f64 loc(fused<#f>["a.c":6:1])
  %z = arith.mulf %x, %y : f64 loc(fused<#f>["a.c":7:1])
  return %z : f64 loc(fused<#f>["a.c":8:1])
} loc(fused<#f>["a.c":5:1])

func.func @slope(%x: f64) -> f64 {
  %w = tad.watch %x level 1 : f64 loc(fused<#slope>["a.c":10:1])
  %y = call @g(%w) : (f64) -> f64 loc(fused<#slope>["a.c":11:1])
  %d = tad.backward %y wrt %w level 1 : f64 -> f64 loc(fused<#slope>["a.c":12:1])
  return %d : f64 loc(fused<#slope>["a.c":13:1])
} loc(fused<#slope>["a.c":9:1])
