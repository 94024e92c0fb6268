#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace talus::host {
namespace {

constexpr std::string_view preamble =
    R"(/* The C interface of the Talus module @MODULE@, written by `talus`. It is valid in C99 and C++.
 *
 * Status     Each function gives 0, or 1 if the Talus code stopped. @PREFIX@_last_error() then says where and why, no
 *            output has been written, and nothing has leaked.
 * Inputs     They stay the caller's, and are only read during the call. Matrices and tensors lie in row order.
 * Outputs    They are the caller's. Each goes through a pointer, which may be NULL if it is not wanted. Their arrays
 *            and strings are new: release each output of such a type T with T_free(&output).
 * Buffers    A function whose name ends in _into allocates no output. It fills the arrays that its outputs point to
 *            already, which must have the results' sizes and overlap no input.
 * Threads    Any thread may call any function at any time.
 */
#ifndef TALUS_MODULE_@PREFIX@_H
#define TALUS_MODULE_@PREFIX@_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `FILE:LINE: cause` if this thread's last call stopped, and otherwise NULL. It lasts until the thread's next call. */
const char* @PREFIX@_last_error(void);
)";

constexpr std::string_view ending = "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";

std::string replaceAll(std::string text, std::string_view from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

bool needsFreeing(Type type) { return !type.isTrivial(); }

/// Whether the includer may have defined the name as a macro, as <math.h> does `M_PI` and <stdio.h> does `stdin`.
bool mayBeMacro(std::string_view name) {
  constexpr std::string_view lowerCaseMacros[] = {"stdin",    "stdout",    "stderr",
                                                  "noreturn", "imaginary", "math_errhandling"};
  bool isNumbered = name.size() > 1 && name[0] == '_' && llvm::isDigit(name[1]);
  return !isNumbered && (llvm::isUpper(name[0]) || name[0] == '_' || std::ranges::count(lowerCaseMacros, name) != 0);
}

/// A line about a field, whose name gets a `_` if the includer has a macro of that name.
std::string fieldLine(const std::string& before, const std::string& field, std::string_view after) {
  std::string name = cIdentifier(field);
  auto line = [&](std::string_view suffix) { return format("  {}{}{}{}\n", before, name, suffix, after); };
  return mayBeMacro(name) ? format("#ifdef {}\n{}#else\n{}#endif\n", name, line("_"), line("")) : line("");
}

std::string freeFunction(Type type, const std::string& body) {
  std::string name = cTypeName(type);
  return needsFreeing(type) ? format("static inline void {}_free({}* value) {\n{}}\n", name, name, body) : "";
}

std::string structDefinition(Type type, const std::string& fields) {
  return format("typedef struct {} {\n{}} {};\n", cTypeName(type), fields, cTypeName(type));
}

std::string sequenceDefinition(Type type) {
  std::string element = cTypeName(elementOf(type));
  std::string fields = format("  {}* data;\n", element);
  for (const std::string& extent : extentNames(type))
    fields += format("  int64_t{} {};\n", extent == shapeExtent ? "*" : "", extent);
  std::string body = needsFreeing(elementOf(type))
                         ? format("  for (int64_t i = 0; i < value->count; ++i) {}_free(&value->data[i]);\n", element)
                         : "";
  if (shapeOf(type) == Shape::Tensor) body += "  free(value->shape);\n";
  return structDefinition(type, fields) + freeFunction(type, body + "  free(value->data);\n");
}

std::string recordDefinition(Type type) {
  std::string fields = type.fields().empty() ? "  char unused;\n" : "";
  std::string body;
  std::vector<std::string> names = fieldNames(type);
  for (size_t i = 0; i < names.size(); ++i) {
    Type field = type.fields()[i];
    fields += fieldLine(cTypeName(field) + " ", names[i], ";");
    if (needsFreeing(field)) body += fieldLine(cTypeName(field) + "_free(&value->", names[i], ");");
  }
  return structDefinition(type, fields) + freeFunction(type, body);
}

std::string enumDefinition(Type type) {
  std::vector<std::string> cases;
  for (const Member& each : type.decl().members) cases.push_back(cTypeName(type) + "_" + each.name);
  return format("typedef int64_t {};\n", cTypeName(type)) +
         (cases.empty() ? "" : format("enum { {} };\n", llvm::join(cases, ", ")));
}

std::string definition(Type type) {
  switch (shapeOf(type)) {
  case Shape::Scalar: return "";
  case Shape::String:
    return "typedef const char* talus_string;\n" + freeFunction(type, "  free((void*)(uintptr_t)*value);\n");
  case Shape::Enum: return enumDefinition(type);
  case Shape::Array:
  case Shape::Tensor:
  case Shape::Matrix: return sequenceDefinition(type);
  case Shape::Record: break;
  }
  return recordDefinition(type);
}

std::string prototype(const Entry& entry) {
  std::vector<std::string> names;
  std::vector<std::string> parameters;
  auto add = [&](const std::string& type, const std::string& wanted) {
    std::string name = cIdentifier(wanted);
    if (mayBeMacro(name)) name += "_";
    while (std::ranges::count(names, name) != 0) name += "_";
    names.push_back(name);
    parameters.push_back(type + " " + name);
  };
  for (const auto& [name, type] : entry.inputs) {
    std::vector<std::string> extents = extentNames(type);
    bool byAddress = !extents.empty() || shapeOf(type) == Shape::Record;
    add(byAddress ? format("const {}*", cTypeName(extents.empty() ? type : elementOf(type))) : cTypeName(type), name);
    for (const std::string& extent : extents)
      add(extent == shapeExtent ? "const int64_t*" : "int64_t", format("{}_{}", name, extent));
  }
  for (const auto& [name, type] : entry.outputs) add(cTypeName(type) + "*", name);
  std::string list = parameters.empty() ? "void" : llvm::join(parameters, ", ");
  std::string text = format("int {}({});\n", entry.symbol, list);
  return entry.bufferSymbol.empty() ? text : text + format("int {}({});\n", entry.bufferSymbol, list);
}

std::string_view summary(EntryKind kind) {
  switch (kind) {
  case EntryKind::Value: return "";
  case EntryKind::Gradient: return "Its value and its gradient";
  case EntryKind::Jvp: return "Its value, and its Jacobian times a direction,";
  case EntryKind::Vjp: return "Its value, and a seed times its Jacobian,";
  case EntryKind::Jacobian: return "Its Jacobian, which has a row for each scalar of the value,";
  case EntryKind::Hessian: return "Its Hessian";
  case EntryKind::Hvp: return "Its Hessian times a direction,";
  case EntryKind::JacobianSparsity: return "The pattern of its Jacobian";
  case EntryKind::SparseJacobian: return "Its Jacobian in compressed rows, with such a pattern,";
  case EntryKind::HessianSparsity: return "The pattern of its Hessian";
  case EntryKind::SparseHessian: return "Its Hessian in compressed rows, with such a pattern,";
  }
  return "";
}

std::string comment(const Export& exported, const Entry& entry) {
  Location at = exported.function.location;
  if (entry.kind == EntryKind::Value)
    return format("\n/* The function `{}` at line {}. */\n", exported.function.sourceName, at.line());
  std::vector<std::string> wrt;
  for (int index : entry.wrt) wrt.push_back(entry.inputs[index].name);
  return format("/* {} with respect to {}. */\n", summary(entry.kind), llvm::join(wrt, ", "));
}

} // namespace

std::string printHeader(const CInterface& interface) {
  std::string text =
      replaceAll(replaceAll(std::string(preamble), "@PREFIX@", interface.prefix), "@MODULE@", interface.module);
  // Each type has a guard of its own, since the headers of other modules may define it too.
  for (Type type : interface.types())
    if (std::string defined = definition(type); !defined.empty())
      text += format("\n#ifndef TALUS_TYPE_{}\n#define TALUS_TYPE_{}\n{}#endif\n", cTypeName(type), cTypeName(type),
                     defined);
  for (const Export& exported : interface.exports)
    for (const Entry& entry : exported.entries) text += comment(exported, entry) + prototype(entry);
  if (!interface.omissions.empty()) text += "\n";
  for (const auto& [name, reason] : interface.omissions)
    text += format("// `{}` is left out, because {}.\n", name, reason);
  return text.append(ending);
}

} // namespace talus::host
