#include "ir/verify/InstRules.h"

#include "ir/Scalars.h"
#include "ir/Views.h"
#include "ir/verify/FunctionInstRules.h"

namespace talus::verify {
namespace {

Type withLanesOf(Type model, Type scalar) {
  return model.is(TypeKind::Lanes) ? Type::lanes(scalar, model.number()) : scalar;
}

bool isAbstract(Type type) { return type.is(TypeKind::Parameter) || type.is(TypeKind::Tangent); }
bool isInt(Type type) { return scalarOf(type).is(TypeKind::Int); }
bool isBool(Type type) { return scalarOf(type).is(TypeKind::Bool); }
bool isReal(Type type) { return scalarOf(type).isFloat() || isAbstract(type); }
bool isNumber(Type type) { return isInt(type) || isReal(type); }
bool isIntegral(Type type) { return isInt(type) || isBool(type); }
bool isNumberOrBool(Type type) { return isNumber(type) || isBool(type); }

/// A set of types. `aNumber.of(type)` gives the type back, or throws a `Fault` if it is no number.
struct TypeClass {
  bool (*holds)(Type);
  std::string_view name;

  Type of(Type type) const {
    require(holds(type), "it needs {}, not '{}'", name, type);
    return type;
  }
};

constexpr TypeClass anInt{isInt, "an Int"};
constexpr TypeClass aBool{isBool, "a Bool"};
constexpr TypeClass aReal{isReal, "a floating-point number"};
constexpr TypeClass aNumber{isNumber, "a number"};
constexpr TypeClass anIntegral{isIntegral, "an Int or a Bool"};
constexpr TypeClass aScalar{isNumberOrBool, "a number or a Bool"};
constexpr TypeClass aPrintable{[](Type type) { return isNumberOrBool(type) || type.is(TypeKind::String); },
                               "a number, a Bool or a String"};
constexpr TypeClass anArray{[](Type type) { return type.isArray(); }, "an array"};
constexpr TypeClass anAggregate{[](Type type) { return type.isAggregate(); }, "a tuple, struct or enum"};
constexpr TypeClass aCell{[](Type type) { return type.is(TypeKind::Cell); }, "a Cell"};
constexpr TypeClass someLanes{[](Type type) { return type.is(TypeKind::Lanes); }, "Lanes"};

class InstRules : Signature {
public:
  InstRules(const Inst& inst, const Declarations& declarations)
      : Signature(inst), declarations(declarations), functions(inst, declarations) {}

  void check() const {
    switch (inst.op) {
    case Op::Constant: return constant();
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Divide: return uniform(aNumber, 2);
    case Op::Remainder:
    case Op::ShiftLeft:
    case Op::ShiftRight: return uniform(anInt, 2);
    case Op::Negate: return uniform(aNumber, 1);
    case Op::And:
    case Op::Or:
    case Op::Xor: return uniform(anIntegral, 2);
    case Op::Not: return uniform(anIntegral, 1);
    case COMPARISON_OPS: return is({aScalar.of(operand(0)), operand(0)}, {withLanesOf(operand(0), boolean)});
    case Op::Select: return select();
    case Op::Convert: return is({aScalar.of(operand(0))}, {withLanesOf(operand(0), scalarOf(aScalar.of(result())))});
    case Op::Math: return math();
    case Op::Scale: return uniform(aReal, 2);

    case Op::Aggregate: return result().is(TypeKind::Tangent) ? void() : takes(anAggregate.of(result()).fields());
    case Op::Extract:
    case Op::Update:
    case Op::Take: return access();
    case Op::ArrayLiteral: return takes(Types(inst.operands.size(), anArray.of(result()).element()));
    case Op::ArrayRepeat: return takes({anArray.of(result()).element(), integer});
    case Op::ArrayAllocate: return is({integer}, {anArray.of(result())});
    case Op::ArrayCount: return is({anArray.of(operand(0))}, {integer});
    case Op::ArrayAppend: return takes({anArray.of(result()), result().element()});
    case Op::ArrayDropLast: return takes({anArray.of(result())});
    case Op::MatrixProduct: return matrixProduct();

    case Op::Check:
    case Op::StaticCheck: return checkWithDetails();
    case Op::CheckIndex: return is({integer, integer}, {});
    case Op::Variable: return is({}, {aCell.of(result())});
    case Op::Load: return takes({Type::cell(result())});
    case Op::Store: return is({aCell.of(operand(0)), operand(0).element()}, {});
    case Op::GlobalGet: return gives({typeOfGlobal(inst.as<op::GlobalGet>().global)});
    case Op::GlobalSet: return takes({typeOfGlobal(inst.as<op::GlobalSet>().global)});

    case Op::FunctionRef: return functions.functionRef();
    case Op::RequirementRef: return functions.requirementRef();
    case Op::Closure: return functions.closure();
    case Op::Apply: return functions.apply();
    case Op::ParallelMap:
    case Op::LaneMap: return functions.map();
    case Op::Jvp: return functions.jvp();
    case Op::TaylorSeries: return functions.taylorSeries();
    case Op::Vjp: return functions.vjp();
    case Op::Trace: return functions.trace();
    case Op::TapedApply: return functions.tapedApply();
    case Op::TapedVjp: return functions.tapedVjp();
    case Op::CanDifferentiate: return functions.canDifferentiate();
    case Op::WithRule: return functions.withRule();
    case Op::WitnessFunction: return functions.witnessFunction();
    case Op::MakeDifferentiable:
    case Op::DifferentiableFunction: return functions.bundle();
    case Op::DifferentiableFunctionExtract: return functions.bundleExtract();
    case Op::Derived: return derived();
    case Op::IsConstant:
    case Op::IsUndifferentiated: return gives({boolean});
    case Op::WithoutDerivative:
    case Op::Copy: return takes({result()});
    case Op::Checkpoint: return is({integer}, {});
    case Op::TapeAllocate: return tapeAllocate();
    case Op::TapeStore:
    case Op::TapeLoad: return tapeAccess();
    case Op::TapeOpen: return gives({Type::tape()});
    case Op::TapeKeep: return is({Type::tape(), Type::tape(), integer}, {Type::keptTape()});
    case Op::TapeMaker: return is({Type::keptTape()}, {integer});
    case Op::TapeRoot:
      require(!inst.as<op::TapeRoot>().operand->def, "its operand must be a parameter, which outlives the root");
      return is({Type::keptTape()}, {Type::tape()});
    case Op::LaneSplat: return takes({someLanes.of(result()).element()});
    case Op::LaneIndices: return is({}, {anInt.of(someLanes.of(result()))});
    case Op::LaneGet: return is({someLanes.of(operand(0)), integer}, {operand(0).element()});
    case Op::LaneAny: return is({aBool.of(operand(0))}, {boolean});
    case Op::LaneMean: return is({operand(0)}, {scalarOf(operand(0))});
    case Op::LaneSum: return is({aNumber.of(someLanes.of(operand(0)))}, {operand(0).element()});
    case Op::LaneExtreme: return laneExtreme();
    case Op::LaneExtract:
    case Op::LaneCount:
    case Op::LaneUpdate:
    case Op::LaneAdd: return laneAccess();
    case Op::LaneTapeAllocate: return laneTapeAllocate();
    case Op::LaneTapeStore: return laneTapeAccess(inst.as<op::LaneTapeStore>().layout);
    case Op::LaneTapeLoad: return laneTapeAccess(inst.as<op::LaneTapeLoad>().layout);

    case Op::If: return takes({boolean});
    case Op::For: return takes(followedByResults({integer, integer}));
    case Op::While: return takes(followedByResults({}));
    case Op::Yield: return requireIndices(inst.as<op::Yield>().lent, inst.operands.size(), "operand");
    case Op::CondBranch: return takes({boolean});
    // `checkStructure` and `BodyChecker` check all that these need.
    case Op::Default:
    case Op::BeginMute:
    case Op::EndMute:
    case Op::TapeMark:
    case Op::TapeRelease:
    case Op::Destroy:
    case Op::Return:
    case Op::Branch:
    case Op::Unreachable: return;
    }
  }

private:
  /// It takes `count` operands of the type of its result.
  void uniform(const TypeClass& kind, size_t count) const { takes(Types(count, kind.of(result()))); }

  /// `first`, and then the types that the remaining operands have, so that any will do for those.
  Types followedByRest(Types first) const {
    for (size_t i = first.size(); i < inst.operands.size(); ++i) first.push_back(operand(i));
    return first;
  }

  Types followedByResults(Types first) const {
    for (const Value* value : inst.results) first.push_back(value->type);
    return first;
  }

  void constant() const {
    is({}, {aPrintable.of(result())});
    Literal value = inst.as<op::Constant>().value;
    require(value == value.as(result()), "its value is not of the type '{}'", result());
    require(!isBool(result()) || value.integer() == 0 || value.integer() == 1, "a Bool is 0 or 1");
  }

  void select() const {
    Type condition = aBool.of(operand(0));
    takes({condition, result(), result()});
    if (condition.is(TypeKind::Lanes)) requireType(condition, withLanesOf(result(), boolean), "operand 0");
  }

  void math() const {
    MathFunction function = inst.as<op::Math>().function;
    uniform(hasTrait(function, MathTrait::TakesInts) ? aNumber : aReal, arity(function));
  }

  void access() const {
    Type base = operand(0);
    Type part = base;
    Types operands{base};
    for (int step : Access(inst).path) {
      if (part.is(TypeKind::Tangent)) return;
      if (step == indexStep) {
        part = anArray.of(part).element();
        operands.push_back(integer);
        continue;
      }
      require(static_cast<size_t>(step) < anAggregate.of(part).fields().size(), "'{}' has no field {}", part, step);
      part = part.fields()[step];
    }
    if (inst.op == Op::Extract) return is(operands, {part});
    if (inst.op == Op::Take) return is(operands, {base, part});
    operands.push_back(part);
    is(operands, {base});
  }

  void laneExtreme() const {
    MathFunction function = inst.as<op::LaneExtreme>().function;
    require(function == MathFunction::Min || function == MathFunction::Max, "it takes 'min' or 'max'");
    is({aNumber.of(someLanes.of(operand(0)))}, {operand(0).element()});
  }

  /// The type of the mask, which is the last operand.
  Type mask() const { return aBool.of(someLanes.of(inst.operands.back()->type)); }
  /// What the operand at this position must be: the scalar if it has no lanes, and else as many as the mask.
  Type oneOrEach(size_t position, Type scalar) const {
    return operand(position).is(TypeKind::Lanes) ? withLanesOf(mask(), scalar) : scalar;
  }

  void laneAccess() const {
    auto read = inst.match<op::AnyLaneRead>();
    Type part = operand(0);
    Types operands{part};
    for (int step : read ? read->path : inst.as<op::AnyLaneWrite>().path) {
      if (step == indexStep) {
        part = anArray.of(part).element();
        operands.push_back(oneOrEach(operands.size(), integer));
        continue;
      }
      require(static_cast<size_t>(step) < anAggregate.of(part).fields().size(), "'{}' has no field {}", part, step);
      part = part.fields()[step];
    }
    anArray.of(operand(0));
    require(operands.size() > 1, "it needs a subscript");
    const TypeClass& wanted = inst.op == Op::LaneCount ? anArray : inst.op == Op::LaneAdd ? aNumber : aScalar;
    Type lanes = withLanesOf(mask(), wanted.of(part).isArray() ? integer : scalarOf(part));
    if (part.is(TypeKind::Lanes)) requireType(part, lanes, "the part");
    if (!read) operands.push_back(lanes);
    operands.push_back(mask());
    is(operands, {read ? lanes : operand(0)});
  }

  void laneTapeAllocate() const {
    is({anInt.of(someLanes.of(operand(0)))}, {withLanesOf(operand(0), Type::tape())});
    auto allocation = inst.as<op::LaneTapeAllocate>();
    requireFieldCount(allocation.layout, allocation.fields.size());
  }

  void laneTapeAccess(int64_t layout) const {
    takes(followedByRest({oneOrEach(0, Type::tape()), oneOrEach(1, integer)}));
    auto store = inst.match<op::LaneTapeStore>();
    ValueSpan record = store ? ValueSpan(store->record) : inst.results;
    for (const Value* field : record) requireType(field->type, withLanesOf(mask(), scalarOf(field->type)), "a field");
    requireFieldCount(layout, record.size());
  }

  void matrixProduct() const {
    Type scalar = scalarOf(aNumber.of(anArray.of(result()).element()));
    takes({result(), anArray.of(operand(1)), anArray.of(operand(2)), integer, integer, integer});
    for (size_t factor : {1, 2}) requireType(scalarOf(operand(factor).element()), scalar, "a factor's element");
  }

  void checkWithDetails() const {
    is(followedByRest({boolean}), {});
    for (const Value* detail : inst.as<op::AnyCheck>().details) aPrintable.of(detail->type);
  }

  Type typeOfGlobal(std::string_view name) const {
    const Global* global = declarations.findGlobal(name);
    require(global != nullptr, "the module has no global '{}'", name);
    return global->type;
  }

  void requireFieldCount(int64_t layout, size_t count) const {
    size_t known = declarations.recordSizes.try_emplace(layout, count).first->second;
    require(count == known, "its record has {} fields, but layout {} has {}", count, layout, known);
  }

  void tapeAllocate() const {
    is({integer}, {Type::tape()});
    auto allocation = inst.as<op::TapeAllocate>();
    requireFieldCount(allocation.layout, allocation.fields.size());
  }

  void tapeAccess() const {
    takes(followedByRest({Type::tape(), integer}));
    TapeAccess access(inst);
    requireFieldCount(access.layout, access.record.size());
  }

  /// The tangent that `type` must have. That of a generic type cannot be checked, so `actual` is accepted for it.
  static Type tangentOf(Type type, Type actual) { return type.isGeneric() ? actual : type.tangent(); }

  void derived() const {
    using enum DerivedOperation;
    Type x = operand(0);
    switch (inst.as<op::Derived>().operation) {
    case Describe: return is({x}, {Type::string()});
    case Equal: return is({x, x}, {boolean});
    case Zero:
    case Project: return is({x}, {tangentOf(x, result())});
    case Lift:
    case Move: return is({x, tangentOf(x, operand(1))}, {x});
    case Scaled: return is({x, Type::f64()}, {x});
    case Dot: return is({x, x}, {Type::f64()});
    case ScalarCount: return is({x}, {integer});
    case Flatten: return is({x}, {Type::array(Type::f64())});
    case Unflatten: return is({x, Type::array(Type::f64())}, {x});
    }
  }

  const Declarations& declarations;
  FunctionInstRules functions;
  const Type integer = Type::integer();
  const Type boolean = Type::boolean();
};

} // namespace

void checkInst(const Inst& inst, const Declarations& declarations) { InstRules(inst, declarations).check(); }

} // namespace talus::verify
