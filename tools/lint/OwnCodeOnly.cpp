// A plugin that keeps clang-tidy out of system headers. It reports nothing from
// them, yet would index each node of MLIR's, which takes 8 s for every file.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
struct Consumer : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(decl->getLocation()))
        own.push_back(decl);
    context.setTraversalScope(own);
  }
};

struct OwnCodeOnly : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<Consumer>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
static FrontendPluginRegistry::Add<OwnCodeOnly> registration("own-code", "");
