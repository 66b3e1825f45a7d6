#ifndef TENSORAD_LEVELS_PASSES_TD
#define TENSORAD_LEVELS_PASSES_TD

include "tensorad/Dialect/PassOptions.td"

class Tad_LevelPass<string flag> : Pass<flag, "ModuleOp"> {
  let options = [Tad_StrongZerosOption];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

def ForwardADPass : Tad_LevelPass<"tad-forward-ad"> {
  let summary = "Remove forward levels, while the highest level is one";
  let description = [{
    Replaces `tad.make_dual` and `tad.unpack_dual` by ops that compute the
    tangents. A function's callees lose their levels first.
  }];
}

def AutogradPass : Tad_LevelPass<"tad-autograd"> {
  let summary = "Remove reverse levels, while the highest level is one";
  let description = [{
    Replaces `tad.watch` and `tad.backward` by ops that compute the gradients:
    it linearizes the ops between them, and transposes the linear part.
  }];
}

def VmapPass : Tad_LevelPass<"tad-vmap"> {
  let summary = "Remove batch levels, while the highest level is one";
  let description = [{
    Replaces `tad.batch` and `tad.unbatch`, and the ops between them, by ops on
    the whole batch. Branches and loops that differ by example are masked.
  }];
}

def RemoveLevelsPass : Tad_LevelPass<"tad-remove-levels"> {
  let summary = "Check and remove the levels of every kind, the highest first";
  let description = "This is the first step of `--tad-autodiff`.";
}

def SimplifyPass : Pass<"tad-simplify", "ModuleOp"> {
  let summary = "Canonicalize, merge common subexpressions and erase dead code";
  let description = [{
    Unlike `--canonicalize`, this also traces `tensor.dim` through elementwise
    ops and loops, and drops values that a loop carries in vain. Of upstream's
    canonicalizations and folds it runs only those that `--tad-list-rewrites`
    prints, and those of `shape`, since others change what a program computes.
  }];
  let options = [
    Option<"explain", "explain", "bool", "false",
           "Leave a remark for each of upstream's rewrites that applies">
  ];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

def ListRewritesPass : Pass<"tad-list-rewrites", "ModuleOp"> {
  let summary = "Print each of upstream's rewrites that `--tad-simplify` runs";
}

def ListRulesPass : Pass<"tad-list-rules", "ModuleOp"> {
  let summary = "Print each op that has rules, and which";
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

#endif // TENSORAD_LEVELS_PASSES_TD
