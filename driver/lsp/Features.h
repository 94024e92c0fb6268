// The answers to the editor's requests. Each runs in a job, and may throw a `Refusal`.
#pragma once

#include "driver/lsp/Analysis.h"
#include "driver/lsp/Protocol.h"
#include "support/FunctionRef.h"

namespace talus::lsp {

struct Request {
  Workspace& workspace;
  const json::Object& parameters;

  /// Of the document that the request names.
  std::string path() const { return pathOfUri(stringIn(objectIn(parameters, "textDocument"), "uri")); }
  const Text& text() const { return workspace.textOf(path()); }
  size_t cursor() const { return text().offsetOf(positionIn(parameters, "position")); }
  /// Checks the bodies around `focus` in this text of the document. The result is never deleted: the process ends with
  /// the job, and the answer need not wait for the destructors.
  Analysis& analyze(Text source, size_t focus) const {
    return *new Analysis(workspace, path(), std::move(source), focus);
  }
};

// Hover.cpp
json::Value hover(const Request& request);

/// A declaration on one line, with no attributes and no body.
struct Signature {
  std::string text;
  std::vector<Span> parameters;
};
/// `written` is the definition of `checked`, which supplies the types that were inferred.
Signature signatureOf(const ast::Decl& checked, const Definition& written);

// Completion.cpp
json::Value completion(const Request& request);
json::Value signatureHelp(const Request& request);

// References.cpp
json::Value definition(const Request& request);
json::Value references(const Request& request);
json::Value highlights(const Request& request);
json::Value prepareRename(const Request& request);
json::Value rename(const Request& request);

// Syntax.cpp
json::Value documentSymbols(const Request& request);
json::Value workspaceSymbols(const Request& request);
json::Value formatting(const Request& request);

// Check.cpp
using Publish = FunctionRef<void(json::Array diagnostics, const std::vector<std::string>& dependencies)>;
/// Does what `talus check` does, and publishes its messages. Then it optimizes, and gives what `--explain` prints.
std::string checkAndExplain(Workspace& workspace, const std::string& path, Publish publish);

} // namespace talus::lsp
