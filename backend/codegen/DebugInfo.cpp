#include "backend/codegen/DebugInfo.h"

#include "ir/CFunctions.h"
#include "ir/DerivedNames.h"
#include "support/Format.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>

namespace talus::codegen {
namespace {

namespace dwarf = llvm::dwarf;

constexpr unsigned dwarfVersion = 5;
constexpr uint64_t bitsPerByte = 8;

Location outermost(Location location) {
  while (location && location.caller()) location = location.caller();
  return location;
}

/// A generated function has no place of its own, but its instructions may.
Location placeOf(const Function& function) {
  Location place = function.location;
  if (!place) walk(function, [&](const Inst& inst) { place = place ? place : inst.location; });
  return outermost(place);
}

/// What a debugger and a stop call the function. One that the compiler made from another, such as a piece or a worker,
/// has that one's name in its symbol, before the labels.
std::string frameName(const Function& function) {
  std::string_view symbol = function.name;
  std::string path = derivativePath(symbol);
  if (!function.sourceName.empty()) return function.sourceName + path;
  if (symbol.find("closure#") != std::string_view::npos) return "closure" + path;
  // runtime/CallChain.cpp knows the top level and the entries from C by their symbols.
  if (symbol.find(".host.") != std::string_view::npos) return function.name;
  size_t labels = symbol.find('(');
  if (labels == std::string_view::npos)
    return path.empty() ? function.name : format("{}{}", symbol.substr(0, symbol.find(".$")), path);
  symbol = symbol.substr(0, labels);
  return format("{}{}", symbol.substr(symbol.rfind('.') + 1), path);
}

} // namespace

DebugInfo::DebugInfo(Unit& unit) : unit(unit), builder(unit.output) {
  std::string path = unit.source.name + ".talus";
  for (const Function* function : unit.source.functions())
    if (function->home == unit.source.name && function->location) path = function->location.file();
  // Debuggers show and evaluate a language that they know, and C is the nearest.
  // There is no `.debug_names`: gdb 13 misreads LLVM's, and makes its own index if there is none.
  builder.createCompileUnit(dwarf::DW_LANG_C11, fileOf(path), "Talus", unit.options.optimize, "", 0, "",
                            llvm::DICompileUnit::FullDebug, 0, true, false,
                            llvm::DICompileUnit::DebugNameTableKind::None);
  unit.output.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  unit.output.addModuleFlag(llvm::Module::Max, "Dwarf Version", dwarfVersion);
}

llvm::DIFile* DebugInfo::fileOf(std::string_view path) {
  static const std::string folder = [] {
    llvm::SmallString<128> current;
    return llvm::sys::fs::current_path(current) ? std::string() : std::string(current);
  }();
  return builder.createFile(path, folder);
}

llvm::DISubprogram* DebugInfo::createSubprogram(std::string_view name, Location location) {
  llvm::DIFile* file = fileOf(location.file());
  llvm::DISubroutineType* type = builder.createSubroutineType(builder.getOrCreateTypeArray({nullptr}));
  auto flags = llvm::DISubprogram::toSPFlags(false, true, unit.options.optimize);
  return builder.createFunction(file, name, "", file, location.line(), type, location.line(), llvm::DINode::FlagZero,
                                flags);
}

void DebugInfo::beginFunction(const Function& source, CodeBuilder& code) {
  locations.clear();
  variables.clear();
  Location place = placeOf(source);
  subprogram = place ? createSubprogram(frameName(source), place) : nullptr;
  code.function.setSubprogram(subprogram);
  setLocation({}, code);
}

llvm::DILocation* DebugInfo::translate(Location location) {
  if (!location) return llvm::DILocation::get(unit.context, 0, 0, subprogram);
  if (llvm::DILocation* known = locations[location.identity()]) return known;
  llvm::DILocalScope* scope = subprogram;
  llvm::DILocation* call = nullptr;
  if (location.caller()) {
    call = translate(location.caller());
    llvm::DISubprogram*& inlined = inlinedSubprograms[{location.file(), location.inlinedFunction()}];
    if (!inlined) inlined = createSubprogram(location.inlinedFunction(), location);
    scope = inlined;
  }
  if (llvm::DIFile* file = fileOf(location.file()); file != scope->getFile())
    scope = builder.createLexicalBlockFile(scope, file);
  return locations[location.identity()] =
             llvm::DILocation::get(unit.context, location.line(), location.column(), scope, call);
}

void DebugInfo::setLocation(Location location, CodeBuilder& code) {
  if (subprogram) code.SetCurrentDebugLocation(translate(location));
}

void DebugInfo::assign(const Value& value, PartsRef parts, CodeBuilder& code, unsigned parameterNumber) {
  if (!subprogram || value.name.empty() || parts.empty()) return;
  llvm::DILocation* here = code.getCurrentDebugLocation();
  llvm::Value*& room = variables[{here->getInlinedAt(), value.name, value.type.identity()}];
  if (!room) {
    room = code.stackRoom(unit.layouts.of(value.type).size);
    std::string name = debuggerName(value);
    llvm::DISubprogram* scope = here->getScope()->getSubprogram();
    llvm::DIType* type = typeOf(value.type);
    llvm::DILocalVariable* variable =
        parameterNumber
            ? builder.createParameterVariable(scope, name, parameterNumber, here->getFile(), here->getLine(), type)
            : builder.createAutoVariable(scope, name, here->getFile(), here->getLine(), type);
    builder.insertDeclare(room, variable, builder.createExpression(), here, code.GetInsertBlock());
  }
  // With no line, a parameter's store counts as prologue, which a breakpoint on the function comes after.
  if (parameterNumber) code.SetCurrentDebugLocation({});
  code.store(value.type, parts, room);
  code.SetCurrentDebugLocation(here);
}

llvm::DIType* DebugInfo::typeOf(Type type) {
  if (llvm::DIType* known = types[type]) return known;
  const Layout& layout = unit.layouts.of(type);
  uint64_t bits = layout.size * bitsPerByte;
  if (type.isFloat()) return types[type] = builder.createBasicType(type.str(), bits, dwarf::DW_ATE_float);
  if (type.is(TypeKind::Int)) return types[type] = builder.createBasicType("Int", bits, dwarf::DW_ATE_signed);
  if (isInt32(type)) return types[type] = builder.createBasicType("Int32", bits, dwarf::DW_ATE_signed);
  if (type.is(TypeKind::Bool)) return types[type] = builder.createBasicType("Bool", bits, dwarf::DW_ATE_boolean);
  if (!type.is(TypeKind::Lanes)) return structOf(type);
  llvm::DINodeArray range = builder.getOrCreateArray({builder.getOrCreateSubrange(0, type.number())});
  llvm::DIType* lanes = builder.createArrayType(bits, 0, typeOf(type.element()), range);
  return types[type] = lanes;
}

llvm::DIType* DebugInfo::structOf(Type type) {
  const Layout& layout = unit.layouts.of(type);
  llvm::DICompositeType* composite =
      builder.createReplaceableCompositeType(dwarf::DW_TAG_structure_type, type.str(), nullptr, nullptr, 0, 0,
                                             layout.size * bitsPerByte, 0, llvm::DINode::FlagZero);
  composite = llvm::MDNode::replaceWithDistinct(llvm::TempDICompositeType(composite));
  // Recorded first, since a struct may hold an array of itself.
  types[type] = composite;
  std::vector<llvm::Metadata*> members;
  auto add = [&](const std::string& name, llvm::DIType* member, uint64_t offset) {
    members.push_back(builder.createMemberType(composite, name, nullptr, 0, member->getSizeInBits(), 0,
                                               offset * bitsPerByte, llvm::DINode::FlagZero, member));
  };
  auto pointerTo = [&](llvm::DIType* pointee) {
    return builder.createPointerType(pointee, sizeof(void*) * bitsPerByte);
  };
  if (type.isAggregate()) {
    bool hasNames = type.is(TypeKind::Nominal) && !type.decl().isEnum;
    for (size_t i = 0; i < layout.fields.size(); ++i)
      add(hasNames ? type.decl().members[i].name : "_" + std::to_string(i), typeOf(type.fields()[i]),
          layout.fields[i].offset);
  } else if (type.isArray() || type.is(TypeKind::String)) {
    llvm::DIType* character = builder.createBasicType("char", bitsPerByte, dwarf::DW_ATE_signed_char);
    add("data", pointerTo(type.isArray() ? typeOf(type.element()) : character), layout.slots[Data].offset);
    add("count", typeOf(Type::integer()), layout.slots[Count].offset);
  } else {
    add("address", pointerTo(nullptr), 0);
  }
  builder.replaceArrays(composite, builder.getOrCreateArray(members));
  return composite;
}

} // namespace talus::codegen
