// Expressions, other than places and calls.
#include "frontend/tilgen/FunctionEmitter.h"
#include "frontend/tilgen/Steps.h"
#include "support/Diagnostics.h"

namespace talus::tilgen {
namespace {

/// The fields of an enum, or of the tangent of one that is still generic.
std::vector<Type> enumFields(Type type) {
  if (!type.is(TypeKind::Tangent)) return type.fields();
  std::vector<Type> fields = type.element().fields();
  for (Type& field : fields) field = field.tangent();
  return fields;
}

/// A literal whose type `specialize` will settle. It is kept as an integer where that loses nothing, since a real would
/// round a large one. A zero stays real, to keep its sign.
Literal genericLiteral(const ast::NumberExpr& number) {
  bool isWhole = number.integer != 0 && static_cast<double>(number.integer) == number.real;
  return isWhole ? Literal::ofInteger(number.integer) : Literal::ofReal(number.real);
}

} // namespace

Value* FunctionEmitter::emit(const ast::Expr& expr) {
  Locating here(*this, expr.location);
  Type type = lower(expr.type);
  switch (expr.kind) {
    using enum ast::ExprKind;
  case Number: return emitNumber(expr.cast<ast::NumberExpr>());
  case Bool: return builder.boolean(expr.cast<ast::BoolExpr>().value);
  case String: return builder.string(expr.cast<ast::StringExpr>().value);
  case Interpolation: return emitInterpolation(expr.cast<ast::InterpolationExpr>());
  case Array: return builder.value(op::ArrayLiteral{emitAll(expr.cast<ast::ArrayExpr>().elements)}, type);
  case Tuple: return emitTuple(expr.cast<ast::TupleExpr>());
  case Construct: return builder.value(op::Aggregate{emitAll(expr.cast<ast::ConstructExpr>().fields)}, type);
  case EnumCase: return emitEnumCase(expr.cast<ast::EnumCaseExpr>());
  case Closure: {
    const ast::FuncDecl& closure = *expr.cast<ast::ClosureExpr>().function;
    return emitClosure(closure, ownGenericArguments(closure.generics.size()), type);
  }
  case FunctionValue: {
    const ast::FunctionRef& named = expr.cast<ast::FunctionValueExpr>().function;
    return emitClosure(*named.decl, parent.types.lower(named.genericArguments), type);
  }
  case Call: return emitCall(expr.cast<ast::CallExpr>());
  case CallValue: return emitCallOfValue(expr.cast<ast::CallValueExpr>());
  case Variable:
  case Field:
  case Index:
  case Force:
  case Accessor: return read(evaluatePlace(expr));
  case Assign: emitAssignment(expr.cast<ast::AssignExpr>()); return builder.defaultOf(type);
  case Ternary: {
    const auto& ternary = expr.cast<ast::TernaryExpr>();
    return emitChoice(
        emit(*ternary.condition), type, [&] { return emit(*ternary.whenTrue); },
        [&] { return emit(*ternary.whenFalse); });
  }
  case Unwrap: return emitUnwrap(expr.cast<ast::UnwrapExpr>());
  case Statement: return emitStatementExpr(expr.cast<ast::StatementExpr>());
  case Let: {
    const auto& let = expr.cast<ast::LetExpr>();
    bind(*let.variable, emit(*let.value));
    return emit(*let.body);
  }
  case Convert: return emitConversion(expr.cast<ast::ConvertExpr>());
  case InOut:
  case Discard:
  case Name:
  case Member:
  case Apply:
  case Subscript:
  case Unary:
  case Binary:
  case Nil:
  case Chain:
  case Cast:
  case TypeName:
  case Error: break;
  }
  internalError(format("the expression at {} has no value", expr.location));
}

Values FunctionEmitter::emitAll(const std::vector<ast::Expr*>& exprs) {
  Values values;
  for (const ast::Expr* expr : exprs) values.push_back(emit(*expr));
  return values;
}

void FunctionEmitter::emitForEffect(const ast::Expr& expr) {
  if (const auto* assignment = expr.as<ast::AssignExpr>())
    emitAssignment(*assignment);
  else
    emit(expr);
}

Value* FunctionEmitter::emitNumber(const ast::NumberExpr& number) {
  Type type = lower(number.type);
  if (const ast::FuncDecl* initializer = number.initializer) {
    bool takesInt = initializer->parameters[0]->type->is(ast::TypeKind::Int);
    Value* value = takesInt ? builder.integer(number.integer) : builder.real(Type::f64(), number.real);
    return invoke(*initializer, {number.type}, {value}, type)[0];
  }
  if (type.isGeneric()) return builder.constant(type, genericLiteral(number));
  return type.is(TypeKind::Int) ? builder.integer(number.integer) : builder.real(type, number.real);
}

Value* FunctionEmitter::emitInterpolation(const ast::InterpolationExpr& interpolation) {
  Values parts;
  for (const ast::Expr* expr : interpolation.parts) {
    Value* value = emit(*expr);
    bool isText = value->type.is(TypeKind::String);
    parts.push_back(isText ? value : builder.value(op::Derived{DerivedOperation::Describe, {value}}, Type::string()));
  }
  if (parts.size() == 1) return parts[0];
  Value* array = builder.value(op::ArrayLiteral{parts}, Type::array(Type::string()));
  return parent.concatenate(builder, array);
}

Value* FunctionEmitter::emitTuple(const ast::TupleExpr& tuple) {
  Values elements;
  for (const ast::Argument& element : tuple.elements) elements.push_back(emit(*element.value));
  return builder.value(op::Aggregate{elements}, lower(tuple.type));
}

Value* FunctionEmitter::emitEnumCase(const ast::EnumCaseExpr& expr) {
  Type type = lower(expr.type);
  std::vector<Type> fieldTypes = enumFields(type);
  Values payload = emitAll(expr.payload);
  if (expr.enumCase->isIndirect)
    for (Value*& value : payload) value = builder.value(op::ArrayLiteral{{value}}, Type::array(value->type));
  Values fields{builder.integer(expr.enumCase->index)};
  // With an operand for each case, a function that makes every case would grow as the square of their number.
  constexpr size_t mostListedFields = 16;
  if (fieldTypes.size() > mostListedFields && type.is(TypeKind::Nominal)) {
    int chosen = payloadField(expr.enumCase->index);
    Value* tagged = builder.update(builder.defaultOf(type), {tagField}, {}, fields[0]);
    return builder.update(tagged, {chosen}, {}, builder.value(op::Aggregate{payload}, fieldTypes[chosen]));
  }
  for (Type field : std::span(fieldTypes).subspan(1)) {
    bool isChosen = static_cast<int>(fields.size()) == payloadField(expr.enumCase->index);
    fields.push_back(isChosen ? builder.value(op::Aggregate{payload}, field) : builder.defaultOf(field));
  }
  return builder.value(op::Aggregate{fields}, type);
}

Value* FunctionEmitter::emitChoice(Value* condition, Type type, FunctionRef<Value*()> ifTrue,
                                   FunctionRef<Value*()> ifFalse) {
  Label otherwise = makeLabel(), join = makeLabel({type});
  require(condition, otherwise);
  jump(join, {ifTrue()});
  startBlock(otherwise);
  jump(join, {ifFalse()});
  startBlock(join);
  return join.block->arguments[0];
}

Value* FunctionEmitter::emitUnwrap(const ast::UnwrapExpr& unwrap) {
  Value* optional = emit(*unwrap.optional);
  auto whenSome = [&] {
    bind(*unwrap.payload, part(optional, {payloadField(someTag), 0}, lower(unwrap.payload->type)));
    return emit(*unwrap.whenSome);
  };
  return emitChoice(hasTag(optional, someTag), lower(unwrap.type), whenSome, [&] { return emit(*unwrap.whenNone); });
}

Value* FunctionEmitter::emitStatementExpr(const ast::StatementExpr& expr) {
  Label join = makeLabel({lower(expr.type)});
  Label* outer = std::exchange(yieldTarget, &join);
  emit(*expr.statement);
  yieldTarget = outer;
  if (expr.type->isVoid())
    jump(join, {builder.defaultOf(voidType())});
  else
    terminate(op::Unreachable{});
  startBlock(join);
  return join.block->arguments[0];
}

Value* FunctionEmitter::emitConversion(const ast::ConvertExpr& conversion) {
  Value* operand = emit(*conversion.operand);
  Type type = lower(conversion.type);
  switch (conversion.conversion) {
    using enum ast::ConvertExpr::Conversion;
  case ToDifferentiable: return builder.value(op::MakeDifferentiable{operand}, type);
  case FromDifferentiable: return originalOf(builder, operand);
  case FromNever: break;
  }
  terminate(op::Unreachable{});
  return builder.defaultOf(type);
}

// The part's type comes from the checker, since `typeAtPath` cannot look into the tangent of a generic type.
Value* FunctionEmitter::part(Value* base, Indices path, Type type) {
  return extractAt(base, {.indices = std::move(path)}, type);
}

Value* FunctionEmitter::hasTag(Value* enumValue, unsigned tag) {
  Value* actual = part(enumValue, {tagField}, Type::integer());
  return builder.compare(Op::Equal, actual, builder.integer(tag));
}

} // namespace talus::tilgen
