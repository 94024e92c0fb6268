// Patterns, conditions and `switch`.
#include "frontend/tilgen/FunctionEmitter.h"

namespace talus::tilgen {

void FunctionEmitter::match(const ast::Pattern& pattern, Value* value, Label* otherwise) {
  Locating here(*this, pattern.location);
  switch (pattern.kind) {
  case ast::PatternKind::Wildcard: return;
  case ast::PatternKind::Binding: return bind(*pattern.cast<ast::BindingPattern>().variable, value);
  case ast::PatternKind::Enum: return matchEnum(pattern.cast<ast::EnumPattern>(), value, otherwise);
  case ast::PatternKind::Tuple: {
    int field = 0;
    for (const ast::Pattern* element : pattern.cast<ast::TuplePattern>().elements)
      matchPart(*element, value, {field++}, otherwise);
    return;
  }
  case ast::PatternKind::Expr: {
    if (!otherwise) return;
    const auto& test = pattern.cast<ast::ExprPattern>();
    bind(*test.subject, value);
    return require(emit(*test.value), *otherwise);
  }
  }
}

void FunctionEmitter::matchEnum(const ast::EnumPattern& pattern, Value* value, Label* otherwise) {
  unsigned tag = pattern.enumCase->index;
  if (otherwise) require(hasTag(value, tag), *otherwise);
  int field = 0;
  for (const ast::Pattern* element : pattern.payload) {
    Indices path{payloadField(tag), field++};
    if (!pattern.enumCase->isIndirect) {
      matchPart(*element, value, std::move(path), otherwise);
    } else if (!element->is<ast::WildcardPattern>()) {
      path.push_back(indexStep);
      match(*element, extractAt(value, {std::move(path), {builder.integer(0)}}, lower(element->type)), otherwise);
    }
  }
}

void FunctionEmitter::matchPart(const ast::Pattern& pattern, Value* base, Indices path, Label* otherwise) {
  if (!pattern.is<ast::WildcardPattern>()) match(pattern, part(base, std::move(path), lower(pattern.type)), otherwise);
}

void FunctionEmitter::emitConditions(const std::vector<ast::Condition>& conditions, Label& otherwise) {
  for (const ast::Condition& condition : conditions) {
    Value* value = emit(*condition.value);
    if (condition.pattern)
      match(*condition.pattern, value, &otherwise);
    else
      require(value, otherwise);
  }
}

void FunctionEmitter::emitSwitch(const ast::SwitchStmt& statement, Label& done) {
  Value* subject = emit(*statement.subject);
  for (const ast::SwitchCase& switchCase : statement.cases) {
    Label next = makeLabel();
    matchCase(switchCase, subject, next, &switchCase == &statement.cases.back());
    emitBlock(*switchCase.body);
    jump(done);
    startBlock(next);
  }
  terminate(op::Unreachable{});
}

/// Goes on if one of the case's patterns matches, with the variables that they share bound.
void FunctionEmitter::matchCase(const ast::SwitchCase& switchCase, Value* subject, Label& otherwise, bool isLast) {
  auto matchLabel = [&](const ast::CaseLabel& label, Label& next) {
    bool mustMatch = isLast && &label == &switchCase.labels.back() && !label.guard;
    match(*label.pattern, subject, mustMatch ? nullptr : &next);
    if (label.guard) require(emit(*label.guard), next);
  };
  if (switchCase.labels.size() == 1) return matchLabel(switchCase.labels[0], otherwise);

  std::vector<ast::VarDecl*> variables = ast::variablesOf(*switchCase.labels[0].pattern);
  Label matched = makeLabel();
  for (const ast::VarDecl* variable : variables) function.addArgument(*matched.block, lower(variable->type));
  for (const ast::CaseLabel& label : switchCase.labels) {
    Label next = makeLabel();
    matchLabel(label, next);
    Values values;
    for (const ast::VarDecl* variable : variables) values.push_back(readVariable(*variable));
    jump(matched, std::move(values));
    startBlock(next);
  }
  jump(otherwise);
  startBlock(matched);
  for (size_t i = 0; i < variables.size(); ++i) bind(*variables[i], matched.block->arguments[i]);
}

} // namespace talus::tilgen
