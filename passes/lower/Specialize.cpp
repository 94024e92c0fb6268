// Makes a module whole and concrete: each function that it refers to is its own, and has no generic parameters.
//
//   %f = function_ref @twice<Int>                     %f = function_ref @"twice<Int>"
//   %g = requirement_ref "M.Sized.size" <$M.Box>  =>  %g = function_ref @M.Box.size
//   %z = derived [zero] %a                            %h = function_ref @"$zero<[Double]>"
//                                                     %z = apply %h, %a
//
// A generic function, or an imported one whose body travels, is copied once for each list of type arguments that it
// is used with. The copies are private, and the original leaves the module.
#include "ir/Cloner.h"
#include "ir/edit/Rewriter.h"
#include "passes/Passes.h"
#include "passes/lower/Definitions.h"
#include "passes/lower/Derived.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace talus {
namespace {

TALUS_DIAGNOSTIC(SpecializationTooDeep, "the type arguments of '{}' nest more than {} deep or have more than {} parts; "
                                        "a generic function must not call itself with ever larger types");
TALUS_DIAGNOSTIC(RequirementNotMet, "no function of '{}' meets the requirement '{}'");
TALUS_DIAGNOSTIC(GenericBodyMissing, "the generic function '{}' has no body here or in the module '{}'");

constexpr unsigned maximumTypeDepth = 64;
constexpr unsigned maximumTypeParts = 4096;

bool fitsLimits(const std::vector<Type>& types, unsigned depth, unsigned& parts) {
  return std::ranges::all_of(types, [&](Type type) {
    if (depth == maximumTypeDepth || ++parts > maximumTypeParts) return false;
    std::vector<Type> inner = type.isArray() ? std::vector{type.element()} : type.arguments();
    if (type.is(TypeKind::Function))
      for (const Parameter& parameter : type.parameters()) inner.push_back(parameter.type);
    return fitsLimits(inner, depth + 1, parts);
  });
}

/// Copies a body, with `types` in place of its generic parameters.
class Instantiator : public Cloner {
public:
  explicit Instantiator(const std::vector<Type>& types) : types(types) {}

  void clone(Builder& builder, const Inst& inst) override {
    Cloner::clone(builder, inst);
    if (inst.op == Op::Constant && inst.result()->type.isGeneric()) settleLiteral(*builder.block->insts.back());
  }

private:
  Type mapType(Type type) override { return type.substituted(types); }

  /// A literal of a generic type becomes an integer or a real, as its concrete type needs.
  static void settleLiteral(Inst& constant) {
    constant.set(&op::Constant::value, constant.as<op::Constant>().value.as(constant.result()->type));
  }

  const std::vector<Type>& types;
};

bool coverSameMode(const Rule& left, const Rule& right) {
  return left.kind == right.kind && left.parameters == right.parameters;
}

/// Tells apart the copies of a function that different modules see with different rules.
std::string rulesKey(const std::vector<Rule>& rules) {
  std::string key;
  for (const Rule& rule : rules) key += "\n" + rule.thunk->name;
  return key;
}

class Specializer {
public:
  Specializer(Module& module, Diagnostics& diagnostics)
      : module(module), diagnostics(diagnostics), definitions(module),
        derived(module, [this](std::string_view requirement, Type self) { return customization(requirement, self); }) {
    for (const Global& global : module.globals) globals.insert(global.name);
  }

  bool run() {
    std::vector<Function*> templates;
    std::vector<Function*> roots;
    for (Function* function : module.functions()) (isTemplate(*function) ? templates : roots).push_back(function);
    module.removeFunctions(templates);
    changed = !templates.empty() || !module.conformances.empty();
    unsigned errorsBefore = diagnostics.errorCount();
    for (Function* root : roots) {
      // Depth first, so that types that grow without end reach the limit soon.
      for (work = {{root, nullptr, {}, root->rules, root->location}}; !work.empty();) {
        Job job = std::move(work.back());
        work.pop_back();
        complete(job);
        if (diagnostics.errorCount() != errorsBefore) return true;
      }
    }
    module.conformances.clear();
    return changed;
  }

private:
  /// A function of the module that still needs its rules, or whose body still refers to raw functions.
  struct Job {
    Function* function;
    /// The raw function whose body is to be copied into it, or null if it has its body.
    const Function* source;
    std::vector<Type> types;
    std::vector<Rule> rawRules;
    /// The nearest place in the user's code that asked for it.
    Location origin;
  };

  /// Whether the function is replaced by copies: it is generic, or its body is to be read from an import.
  bool isTemplate(const Function& function) const {
    return function.genericCount > 0 ||
           (function.isDeclaration() && function.travels && module.importedModules && function.home != module.name);
  }

  void complete(const Job& job) {
    Function& function = *job.function;
    origin = job.origin;
    if (job.source)
      function.blocks =
          Instantiator(job.types).cloneRegion(Builder(function, *function.createBlock()), job.source->blocks);
    // The library's closures pass the user's values on. A message must not call those by the library's names.
    if (job.source && function.isLibrary && function.sourceName.empty())
      for (Value* parameter : function.entry().arguments) parameter->name = {};
    // What a transparent function makes becomes a value of its caller, which must go by the user's name for it.
    if (job.source && function.isLibrary && function.isTransparent)
      walk(function, [](const Inst& inst) {
        for (Value* result : inst.results) result->name = {};
      });
    function.rules.clear();
    for (const Rule& rule : job.rawRules) addRule(job, rule);
    Rewriter(function).run([&](Builder& before, Inst& inst) {
      if (inst.location) origin = inst.location;
      resolveInst(inst, before);
      return true;
    });
  }

  /// Whether this module can compile the rule. If not, the rule's own module has exported a witness in its place.
  bool isInReach(const Rule& rule) const { return rule.linkage == Linkage::Private || definitions.bodyOf(*rule.thunk); }

  /// A generic function's rule may be for only some of its instances.
  static bool fitsInstance(const Rule& rule, const Job& job) {
    const std::vector<Parameter>& parameters = job.function->parameters;
    return rule.thunk->type().substituted(job.types).parameters() == parameters &&
           std::ranges::all_of(rule.parameters, [&](int index) { return parameters[index].type.holdsFloats(); });
  }

  void addRule(const Job& job, Rule rule) {
    if (!isInReach(rule) || (!job.types.empty() && !fitsInstance(rule, job))) return;
    if (job.source || rule.thunk->home != module.name) rule.linkage = Linkage::Private;
    rule.thunk = resolve({rule.thunk, job.types});
    if (rule.thunk) job.function->rules.push_back(std::move(rule));
  }

  void resolveInst(Inst& inst, Builder& before) {
    // This leaves a `function_ref`, which is then resolved like any other.
    if (inst.op == Op::RequirementRef) resolveRequirement(inst);
    if (auto reference = inst.match<op::FunctionRef>()) {
      Function* concrete = resolve({reference->function, reference->genericArguments});
      if (concrete) inst.become(op::FunctionRef{concrete});
    } else if (auto lookup = inst.match<op::WitnessFunction>()) {
      if (Function* concrete = resolve({lookup->original})) inst.set(&op::WitnessFunction::original, concrete);
    } else if (auto request = inst.match<op::Derived>()) {
      Function& callee = derived.get(request->operation, typesOf(request->arguments));
      inst.become(op::Apply{before.functionRef(callee), ValueSpan(request->arguments)});
      changed = true;
    } else if (auto read = inst.match<op::GlobalGet>()) {
      declareGlobal(read->global, inst.result()->type);
    }
  }

  void resolveRequirement(Inst& reference) {
    auto [requirement, types] = reference.as<op::RequirementRef>();
    FunctionUse use = definitions.findRequirement(requirement, types);
    if (!use.function) return diagnostics.error(origin, RequirementNotMet, types.front(), requirement);
    reference.become(op::FunctionRef{use.function, use.types});
    changed = true;
  }

  /// A body from another module may read a global that this one has not yet declared.
  void declareGlobal(std::string_view name, Type type) {
    if (!globals.emplace(name).second) return;
    const Global* imported = definitions.findImportedGlobal(name);
    module.globals.push_back({std::string(name), type, imported ? imported->linkage : Linkage::Public});
  }

  Function* customization(std::string_view requirement, Type self) {
    FunctionUse use = definitions.findRequirement(requirement, {self});
    return use.function ? resolve(std::move(use)) : nullptr;
  }

  /// The module's own function for a raw one. Null after an error.
  Function* resolve(FunctionUse use) {
    Function& function = *use.function;
    if (module.findFunction(function.name) == &function) return &function;
    changed = true;
    use.types.resize(std::min<size_t>(use.types.size(), function.genericCount));
    if (const Function* source = definitions.bodyOf(function)) return instanceOf(*source, std::move(use));
    if (function.genericCount == 0) return declarationOf(function);
    diagnostics.error(origin, GenericBodyMissing, function.name, function.home);
    return nullptr;
  }

  Function* instanceOf(const Function& source, FunctionUse use) {
    if (unsigned parts = 0; !fitsLimits(use.types, 0, parts)) {
      diagnostics.error(origin, SpecializationTooDeep, source.sourceName.empty() ? source.name : source.sourceName,
                        maximumTypeDepth, maximumTypeParts);
      return nullptr;
    }
    std::vector<Rule> rules = source.rules;
    for (const Rule& seen : use.function->rules)
      if (std::ranges::none_of(rules, [&](const Rule& rule) { return coverSameMode(rule, seen); }))
        rules.push_back(seen);
    std::string name = source.name + spellArguments(use.types);
    Function*& instance = copies[name + rulesKey(rules)];
    if (instance) return instance;
    instance = module.createFunction(privateHeader(source, std::move(name), use.types));
    work.push_back({instance, &source, std::move(use.types), std::move(rules), origin});
    return instance;
  }

  FunctionHeader privateHeader(const Function& source, std::string name, const std::vector<Type>& types) const {
    FunctionHeader header = source;
    Type type = source.type().substituted(types);
    header.name = std::move(name);
    header.parameters = type.parameters();
    header.results = type.results();
    header.genericCount = 0;
    header.linkage = Linkage::Private;
    header.travels = false;
    header.rules.clear();
    if (source.home != module.name) header.differentiable.clear();
    return header;
  }

  /// Declares a function whose code stays in another module. `seen` is its declaration in the module of the body that
  /// calls it, and carries the rules that were in sight there.
  Function* declarationOf(const Function& seen) {
    Function* declaration = module.findFunction(seen.name);
    if (!declaration) {
      declaration = module.createFunction(seen);
      declaration->rules.clear();
      declaration->travels = false;
    }
    std::vector<Rule> rules = seen.rules;
    std::erase_if(rules, [&](const Rule& rule) { return !isInReach(rule); });
    if (rules.empty()) return declaration;
    Function*& forwarder = copies[seen.name + rulesKey(rules)];
    if (!forwarder) {
      forwarder = createForwarder(*declaration);
      work.push_back({forwarder, nullptr, {}, std::move(rules), origin});
    }
    return forwarder;
  }

  /// A function that only calls `callee`, and so can carry rules that the rest of the module does not see.
  Function* createForwarder(Function& callee) {
    FunctionHeader header = privateHeader(callee, callee.name + ".$with_rules", {});
    header.convention = Convention::Talus;
    header.isPure = false;
    Function* forwarder = module.createFunction(std::move(header));
    Builder builder(*forwarder, forwarder->createEntry());
    builder.returnValues(builder.call(callee, forwarder->entry().arguments));
    return forwarder;
  }

  Module& module;
  Diagnostics& diagnostics;
  Definitions definitions;
  DerivedFunctions derived;
  std::vector<Job> work;
  std::unordered_map<std::string, Function*> copies;
  std::unordered_set<std::string> globals;
  Location origin;
  bool changed = false;
};

} // namespace

bool specialize(Module& module, PassContext& context) { return Specializer(module, context.diagnostics).run(); }

} // namespace talus
