// An array that goes on the tape must be allocated anew in each pass of its loop, and freed with the tape. For a small
// one of constant length it is quicker to copy the elements, since `reuse-arrays` can then keep one array for all
// passes.
//
//   tape_store %t, %i, %a        =>     %room = tape_allocate 6;  for %k in 0 ..< 6 { tape_store %room, %k, %a[%k] }
//                                       tape_store %t, %i, %room
//   %b = tape_load %t, %i        =>     %room = tape_load %t, %i
//                                       %b = for %k in 0 ..< 6 (array_allocate 6) { … tape_load %room, %k … }
//
// The reverse code then knows the length too.
#include "ir/Scalars.h"
#include "ir/Views.h"
#include "ir/edit/Results.h"
#include "ir/edit/Rewriter.h"
#include "passes/Passes.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"

#include <map>

namespace talus {
namespace {

constexpr int64_t longestArray = 256;

/// A field of a layout that holds arrays.
struct ArrayField {
  /// That of every array that is stored there, or 0 if they are not all small and alike.
  int64_t length = 0;
  /// Of the records that will hold the elements.
  int64_t layout = 0;
};
using ArrayFields = std::map<std::pair<int64_t, size_t>, ArrayField>;

int64_t smallLengthOf(Value* array, const ArrayCounts& counts) {
  Value* origin = counts.origin(array);
  auto literal = origin->match<op::ArrayLiteral>();
  int64_t length = literal ? std::ssize(literal->elements) : integerConstant(origin).value_or(0);
  return isScalar(array->type.element()) && length > 0 && length <= longestArray ? length : 0;
}

ArrayFields findFields(const Module& module) {
  ArrayFields fields;
  int64_t lastLayout = 0;
  for (const Function* function : structuredFunctions(module)) {
    std::optional<ArrayCounts> counts;
    walk(*function, [&](const Inst& inst) {
      if (auto allocation = inst.match<op::TapeAllocate>())
        lastLayout = std::max<int64_t>(lastLayout, allocation->layout);
      if (inst.op != Op::TapeStore && inst.op != Op::TapeLoad) return;
      TapeAccess access(inst);
      lastLayout = std::max(lastLayout, access.layout);
      for (size_t i = 0; inst.op == Op::TapeStore && i < access.record.size(); ++i) {
        if (!access.record[i]->type.isArray()) continue;
        if (!counts) counts.emplace(*function);
        int64_t length = smallLengthOf(access.record[i], *counts);
        ArrayField& field = fields.try_emplace({access.layout, i}, ArrayField{length}).first->second;
        if (field.length != length) field.length = 0;
      }
    });
  }
  std::erase_if(fields, [](const auto& entry) { return entry.second.length == 0; });
  for (auto& [key, field] : fields) field.layout = ++lastLayout;
  return fields;
}

Value* storeElements(Builder& builder, Value* array, ArrayField field) {
  Value* length = builder.integer(field.length);
  Value* room = builder.value(op::TapeAllocate{length, field.layout, {array->type.element()}}, Type::tape());
  builder.forLoop(builder.integer(0), length, {}, [&](Builder& inner, Value* index, const Values&) {
    inner.create(op::TapeStore{room, index, {inner.elementAt(array, index)}, field.layout});
    return Values();
  });
  return room;
}

Value* loadElements(Builder& builder, Value* room, Type type, ArrayField field) {
  Value* length = builder.integer(field.length);
  auto load = [&](Builder& inner, Value* index, const Values& array) {
    Value* element = inner.value(op::TapeLoad{room, index, field.layout}, type.element());
    return Values{inner.withElement(array.front(), index, element, Initializes)};
  };
  return builder.forLoop(builder.integer(0), length, Values{builder.allocate(type, length)}, load).front();
}

bool rewrite(Function& function, const ArrayFields& fields) {
  bool changed = false;
  // Calls `change` for each position of the layout that is among the fields.
  auto forFields = [&](int64_t layout, auto change) {
    for (auto entry = fields.lower_bound({layout, 0}); entry != fields.end() && entry->first.first == layout; ++entry) {
      change(entry->first.second, entry->second);
      changed = true;
    }
  };
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (auto allocation = inst.match<op::TapeAllocate>()) {
      std::vector<Type> types = allocation->fields;
      forFields(allocation->layout, [&](size_t i, ArrayField) { types[i] = Type::tape(); });
      inst.set(&op::TapeAllocate::fields, types);
    } else if (auto store = inst.match<op::TapeStore>()) {
      Values record = store->record;
      forFields(store->layout,
                [&](size_t i, ArrayField field) { record[i] = storeElements(builder, record[i], field); });
      inst.set(&op::TapeStore::record, record);
    } else if (auto load = inst.match<op::TapeLoad>()) {
      Builder after = rewriter.after(builder);
      forFields(load->layout, [&](size_t i, ArrayField field) {
        Value* array = inst.results[i];
        rewriter.replace(array, loadElements(after, renewResult(function, inst, i, Type::tape()), array->type, field));
      });
    }
    return true;
  });
  return changed;
}

} // namespace

bool recordElements(Module& module, PassContext& /*context*/) {
  ArrayFields fields = findFields(module);
  if (fields.empty()) return false;
  EffectAnalysis effects;
  for (Function* function : structuredFunctions(module))
    if (rewrite(*function, fields)) simplifyFunction(*function, effects);
  return true;
}

} // namespace talus
