#include "frontend/sema/module/Derivatives.h"

#include "frontend/sema/decls/Attributes.h"

#include <algorithm>
#include <charconv>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(DifferentiableForm, "write this attribute as '@differentiable(reverse, wrt: (x, y), order: 2)', "
                                     "where each part is optional; both modes come with 'reverse'");
TALUS_DIAGNOSTIC(DerivativeForm, "write this attribute as '@derivative(of: f)' or '@derivative(of: f, wrt: (x, y))'");
TALUS_DIAGNOSTIC(OrderRange, "'order:' takes an integer literal from 1 to {}");
TALUS_DIAGNOSTIC(WrtUnknownParameter, "'{}' has no parameter '{}'{}");
TALUS_DIAGNOSTIC(WrtNotDifferentiable, "cannot differentiate with respect to '{}': '{}' is not 'Differentiable'");
TALUS_DIAGNOSTIC(WrtRepeated, "'wrt:' names '{}' twice");
TALUS_DIAGNOSTIC(NoDifferentiableParameter, "'{}' has no parameter of a differentiable type");
TALUS_DIAGNOSTIC(
    ResultNotDifferentiable,
    "'{}' cannot be differentiated: its result '{}' is not 'Differentiable', nor is any 'inout' parameter");
TALUS_DIAGNOSTIC(RuleResultForm, "the rule '{}' must return '(value:, pullback:)' or '(value:, differential:)'");
TALUS_DIAGNOSTIC(RuleOriginalUnknown, "there is no function '{}' to give a rule for{}");
TALUS_DIAGNOSTIC(RuleSignature, "the rule '{}' must take the parameters of '{}' and give its result as 'value:'");
TALUS_DIAGNOSTIC(RuleOriginalType, "'{}' has the type '{}'{}");
TALUS_DIAGNOSTIC(RuleLinearType, "the {} of a rule for '{}' must have the type '{}', not '{}'");
TALUS_DIAGNOSTIC(RuleOmitsInOut, "the 'wrt:' of a rule must include '{}', since the function changes it");
TALUS_DIAGNOSTIC(RulePlacement, "a rule cannot {}");
TALUS_DIAGNOSTIC(DuplicateRule, "'{}' already has a {} rule for these parameters, '{}'");
TALUS_DIAGNOSTIC(ImportedRulesConflict, "the modules '{}' and '{}' both give '{}' a {} rule for the same parameters");
TALUS_DIAGNOSTIC(RuleForExportedDerivative,
                 "the module '{}' exports derivatives of '{}', so it cannot be given a rule");

constexpr unsigned highestOrder = 16;

std::optional<unsigned> smallNumber(const Expr& expr) {
  const auto* number = expr.as<NumberExpr>();
  if (!number) return std::nullopt;
  unsigned value = 0;
  auto [end, error] = std::from_chars(number->text.begin(), number->text.end(), value);
  return error == std::errc() && end == number->text.end() ? std::optional(value) : std::nullopt;
}

std::string_view kindOf(const DerivativeRule& rule) { return rule.isPullback ? "pullback" : "differential"; }

class AttributeChecker {
public:
  AttributeChecker(FuncDecl& function, Declarations& declarations)
      : function(function), declarations(declarations), diagnostics(declarations.diagnostics),
        context(declarations.context) {}

  void checkDifferentiable(const Attribute& attribute) {
    Differentiability checked{.location = attribute.location};
    const Expr* wrt = nullptr;
    for (const Argument& argument : attribute.arguments) {
      const auto* mode = argument.value->as<NameExpr>();
      if (argument.label == "wrt") {
        wrt = argument.value;
      } else if (argument.label == "order") {
        checked.order = smallNumber(*argument.value).value_or(0);
        if (checked.order < 1 || checked.order > highestOrder)
          return diagnostics.error(argument.value->location, OrderRange, highestOrder);
      } else if (!argument.label.empty() || !mode || mode->name != "reverse") {
        return diagnostics.error(argument.value->location, DifferentiableForm);
      }
    }
    if (!findParameters(wrt, attribute, checked.wrt) || !checkResult(function, attribute)) return;
    // A setter's new value flows into `self`, so it is differentiated even if `wrt:` leaves it out.
    if (function.role == FuncRole::Setter && !std::ranges::count(checked.wrt, function.parameters.back()))
      checked.wrt.insert(checked.wrt.end() - std::ranges::count(checked.wrt, function.self),
                         function.parameters.back());
    function.differentiability.push_back(std::move(checked));
  }

  void checkDerivative(const Attribute& attribute) {
    const std::vector<Argument>& arguments = attribute.arguments;
    if (arguments.empty() || arguments.size() > 2 || arguments[0].label != "of" ||
        (arguments.size() == 2 && arguments[1].label != "wrt"))
      return diagnostics.error(attribute.location, DerivativeForm);
    if (function.isLocal) return diagnostics.error(attribute.location, RulePlacement, "be a nested function");
    const Type* result = function.result;
    if (!result->is(TypeKind::Tuple) || result->labels.size() != 2 || result->labels[0] != "value" ||
        (result->labels[1] != "pullback" && result->labels[1] != "differential"))
      return diagnostics.error(function.location, RuleResultForm, function.name);
    DerivativeRule rule{findOriginal(*arguments[0].value), {}, result->labels[1] == "pullback", attribute.location};
    if (!rule.original) return;
    if (Index* index = declarations.index)
      index->addFunction(arguments[0].value->location, *rule.original, nullptr, Index::Certainty::Chosen);
    if (rule.original->isRequirement)
      return diagnostics.error(attribute.location, RulePlacement, "be given for a protocol's requirement");
    if (!findParameters(arguments.size() == 2 ? arguments[1].value : nullptr, attribute, rule.wrt) ||
        !checkResult(*rule.original, attribute))
      return;
    for (VarDecl* parameter : parametersAndSelf(function))
      if (parameter->isInout && carriesDerivative(parameter->type) && !std::ranges::count(rule.wrt, parameter))
        return diagnostics.error(attribute.location, RuleOmitsInOut, parameter->name);
    const Type* wanted = linearType(rule);
    if (!isSameShape(wanted, result->arguments[1]))
      return diagnostics.error(function.location, RuleLinearType, kindOf(rule), rule.original->name, *wanted,
                               *result->arguments[1]);
    function.rules.push_back(std::move(rule));
  }

private:
  bool carriesDerivative(const Type* type) { return !type->isVoid() && declarations.isDifferentiable(type); }

  bool checkResult(const FuncDecl& original, const Attribute& attribute) {
    auto isOutput = [&](const VarDecl* each) { return each->isInout && carriesDerivative(each->type); };
    if (carriesDerivative(original.result) || std::ranges::any_of(parametersAndSelf(original), isOutput)) return true;
    diagnostics.error(attribute.location, ResultNotDifferentiable, original.name, *original.result);
    return false;
  }

  VarDecl* findParameter(const Expr& written, const std::vector<VarDecl*>& all) {
    const auto* name = written.as<NameExpr>();
    if (std::optional<unsigned> index = smallNumber(written); index && *index < function.parameters.size())
      return all[*index];
    Name text = name ? name->name : written.is<NumberExpr>() ? written.cast<NumberExpr>().text : "…";
    if (auto found = std::ranges::find(all, text, &VarDecl::name); found != all.end()) {
      if (declarations.index) declarations.index->add(written.location, **found);
      return *found;
    }
    if (declarations.index && text == Index::placeholder)
      for (VarDecl* parameter : all)
        declarations.index->offers.push_back({parameter->name, Nearness::Local, parameter});
    Suggester suggester(text);
    for (const VarDecl* parameter : all) suggester.consider(parameter->name);
    diagnostics.error(written.location, WrtUnknownParameter, function.name, text, suggester.hint());
    return nullptr;
  }

  /// With nothing `written`, every differentiable parameter.
  bool findParameters(const Expr* written, const Attribute& attribute, std::vector<VarDecl*>& wrt) {
    std::vector<VarDecl*> all = parametersAndSelf(function);
    std::vector<const Expr*> items;
    if (written && written->is<TupleExpr>())
      for (const Argument& element : written->cast<TupleExpr>().elements) items.push_back(element.value);
    else if (written)
      items.push_back(written);
    std::set<const VarDecl*> named;
    for (const Expr* item : items) {
      VarDecl* parameter = findParameter(*item, all);
      if (!parameter) return false;
      if (!carriesDerivative(parameter->type))
        diagnostics.error(item->location, WrtNotDifferentiable, parameter->name, *parameter->type);
      else if (!named.insert(parameter).second)
        diagnostics.error(item->location, WrtRepeated, parameter->name);
    }
    if (named.size() != items.size()) return false;
    for (VarDecl* parameter : all)
      if (written ? named.contains(parameter) : carriesDerivative(parameter->type)) wrt.push_back(parameter);
    if (wrt.empty()) diagnostics.error(attribute.location, NoDifferentiableParameter, function.name);
    return !wrt.empty();
  }

  DeclList findCandidates(const Expr& written, Name name) {
    const Names& names = declarations.names;
    const auto* member = written.as<MemberExpr>();
    if (const NameExpr* base = member && member->base ? member->base->as<NameExpr>() : nullptr) {
      NominalDecl* owner = base->name == "Self" ? ownerOf(function)
                                                : nominalOf(declarations.findTypeDecl({.name = base->name}, function));
      if (owner && !names.members(*owner, name).empty()) {
        if (declarations.index) declarations.index->add(base->location, *owner);
        return names.members(*owner, name);
      }
      Module* home = names.findModule(*function.module, base->name);
      return home ? names.topLevel(*home, name) : DeclList();
    }
    DeclList candidates = ownerOf(function) ? names.members(*ownerOf(function), name) : DeclList();
    for (const Found& found : names.lookUp(*function.module, name)) candidates.push_back(found.decl);
    if (isOperatorName(name))
      candidates.insert(candidates.end(), names.operatorMembers(name).begin(), names.operatorMembers(name).end());
    return candidates;
  }

  /// Whether the rule has the original's parameters, and holds wherever the original can be called.
  bool fits(const FuncDecl& original) {
    if (original.generics.size() != function.generics.size() || !original.self != !function.self) return false;
    for (size_t i = 0; i < original.generics.size(); ++i)
      for (NominalDecl* protocol : function.generics[i].declared->protocols)
        if (protocol != declarations.known.differentiable && protocol != declarations.known.tangent &&
            !declarations.conforms(original.generics[i].type, protocol))
          return false;
    TypeList generics = Declarations::genericTypes(function);
    auto isSame = [&](const VarDecl* a, const VarDecl* b) {
      return a->isInout == b->isInout && declarations.substitute(a->type, generics) == b->type;
    };
    return std::ranges::equal(parametersAndSelf(original), parametersAndSelf(function), isSame) &&
           declarations.substitute(original.result, generics) == function.result->arguments[0];
  }

  FuncDecl* findOriginal(const Expr& written) {
    const auto* plain = written.as<NameExpr>();
    const auto* member = written.as<MemberExpr>();
    if (!plain && !member) return diagnostics.error(written.location, DerivativeForm), nullptr;
    Name name = plain ? plain->name : member->name;
    const std::vector<Name>& labels = plain ? plain->labels : member->labels;
    std::vector<FuncDecl*> functions;
    for (Decl* decl : findCandidates(written, name)) {
      FuncDecl* candidate = decl->is<PropertyDecl>() ? decl->cast<PropertyDecl>().getter : decl->as<FuncDecl>();
      if (!candidate ||
          (!labels.empty() && !std::ranges::equal(labels, candidate->parameters, {}, {}, &VarDecl::label)))
        continue;
      declarations.resolve(*candidate);
      functions.push_back(candidate);
    }
    // A protocol's default method has the name and the type of its requirement, and only it can have a rule.
    if (!std::ranges::all_of(functions, &FuncDecl::isRequirement))
      std::erase_if(functions, std::mem_fn(&FuncDecl::isRequirement));
    // A rule need not repeat the original's labels. But overloads may differ in nothing else, so equal labels go first.
    for (FuncDecl* candidate : functions)
      if (std::ranges::equal(candidate->parameters, function.parameters, {}, &VarDecl::label, &VarDecl::label) &&
          fits(*candidate))
        return candidate;
    for (FuncDecl* candidate : functions)
      if (fits(*candidate)) return candidate;
    reportNoOriginal(written, name, functions);
    return nullptr;
  }

  void reportNoOriginal(const Expr& written, Name name, const std::vector<FuncDecl*>& functions) {
    if (functions.empty()) {
      if (declarations.index && name == Index::placeholder)
        declarations.index->offerAround(function, declarations.names, Index::Wanted::Anything);
      Suggester suggester(name);
      declarations.names.suggestTopLevel(*function.module, suggester);
      return diagnostics.error(written.location, RuleOriginalUnknown, name, suggester.hint());
    }
    const FuncDecl& nearest = *functions[0];
    std::string_view remark = !nearest.generics.empty() ? ", and is generic, as its rule must be"
                              : nearest.isMutating      ? ", and is a mutating method, as its rule must be"
                              : nearest.self            ? ", and is a method, as its rule must be"
                                                        : "";
    diagnostics.error(function.location, RuleSignature, function.name, name);
    diagnostics.note(written.location, RuleOriginalType, name, *declarations.typeOf(nearest), remark);
  }

  /// The type that the rule's pullback or differential must have. For `(A, inout B) -> R`, with ' for a tangent, these
  /// are `(R', inout B') -> A'` and `(A', inout B') -> R'`.
  const Type* linearType(const DerivativeRule& rule) {
    std::vector<VarDecl*> inputs = parametersAndSelf(function);
    if (function.self) std::ranges::rotate(inputs, inputs.end() - 1);
    const Type* value = function.result->arguments[0];
    TypeList parameters, results;
    std::vector<bool> inouts;
    auto addParameter = [&](const Type* type, bool isInout) {
      parameters.push_back(declarations.tangentOf(type));
      inouts.push_back(isInout);
    };
    if (carriesDerivative(value) && rule.isPullback) addParameter(value, false);
    if (carriesDerivative(value) && !rule.isPullback) results.push_back(declarations.tangentOf(value));
    for (VarDecl* input : inputs) {
      if (!std::ranges::count(rule.wrt, input)) continue;
      if (input->isInout || !rule.isPullback)
        addParameter(input->type, input->isInout);
      else
        results.push_back(declarations.tangentOf(input->type));
    }
    return context.function(parameters, results.size() == 1 ? results[0] : context.tuple(results), inouts);
  }

  /// A pullback may label the tangents that it gives.
  bool isSameShape(const Type* wanted, const Type* actual) {
    if (wanted == actual || actual->hasError) return true;
    return actual->is(TypeKind::Function) && actual->result->is(TypeKind::Tuple) &&
           wanted == context.function(actual->arguments, context.tuple(actual->result->arguments), actual->inouts);
  }

  FuncDecl& function;
  Declarations& declarations;
  Diagnostics& diagnostics;
  Context& context;
};

Location importLocation(const Module& importer, const Module& imported) {
  for (const Stmt* stmt : importer.statements)
    if (const auto* declaration = stmt->as<DeclStmt>())
      if (declaration->decl->is<ImportDecl>() && declaration->decl->name == imported.name)
        return declaration->decl->location;
  return {};
}

} // namespace

std::vector<VarDecl*> correspondingParameters(const std::vector<VarDecl*>& wrt, const FuncDecl& from,
                                              const FuncDecl& to) {
  std::vector<VarDecl*> source = parametersAndSelf(from), target = parametersAndSelf(to), result;
  for (const VarDecl* parameter : wrt) result.push_back(target[std::ranges::find(source, parameter) - source.begin()]);
  return result;
}

void checkDerivativeAttributes(FuncDecl& function, Declarations& declarations) {
  if (attributesOf(function).empty()) return;
  if (!declarations.checkedAttributes.insert(&function).second) return;
  auto hasError = [](const VarDecl* parameter) { return parameter->type->hasError; };
  if (function.result->hasError || std::ranges::any_of(function.parameters, hasError)) return;
  AttributeChecker checker(function, declarations);
  for (const Attribute* attribute : attributesOf(function)) {
    if (attribute->name == "differentiable") checker.checkDifferentiable(*attribute);
    if (attribute->name == "derivative") checker.checkDerivative(*attribute);
  }
}

void checkRuleConflicts(Declarations& declarations) {
  Module& module = declarations.module;
  std::vector<FuncDecl*> inSight;
  std::vector<Module*> homes = module.imports;
  homes.push_back(&module);
  for (const Module* home : homes)
    for (Decl* decl : declarations.names.declarations[home])
      if (auto* function = decl->as<FuncDecl>()) inSight.push_back(function);

  std::map<std::pair<std::vector<VarDecl*>, bool>, const FuncDecl*> seen;
  for (const FuncDecl* function : inSight) {
    for (const DerivativeRule& rule : function->rules) {
      const FuncDecl& original = *rule.original;
      bool isOwn = function->module == &module;
      if (isOwn && original.module != &module && !original.differentiability.empty())
        declarations.diagnostics.error(rule.location, RuleForExportedDerivative, original.module->name, original.name);
      auto [entry, isNew] =
          seen.try_emplace({correspondingParameters(rule.wrt, *function, original), rule.isPullback}, function);
      if (isNew) continue;
      if (isOwn)
        declarations.diagnostics.error(rule.location, DuplicateRule, original.name, kindOf(rule), entry->second->name);
      else
        declarations.diagnostics.error(importLocation(module, *function->module), ImportedRulesConflict,
                                       entry->second->module->name, function->module->name, original.name,
                                       kindOf(rule));
    }
  }
}

} // namespace talus::sema
