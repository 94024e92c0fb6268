#include "ir/verify/InstRules.h"

#include "ir/Scalars.h"

namespace talus::verify {
namespace {

constexpr int64_t mathFunctionCount = 0
#define MATH(Name, Spelling, Arity) +1 // NOLINT(bugprone-macro-parentheses)
#include "ir/MathFunctions.def"
    ;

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
  InstRules(const Inst& inst, const Declarations& declarations) : Signature(inst), declarations(declarations) {}

  void check() const {
    switch (inst.op) {
    case Op::Constant: return constant();
    case Op::Default: return is({}, {result()});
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
    case Op::Equal:
    case Op::NotEqual:
    case Op::Less:
    case Op::LessEqual: return is({aScalar.of(operand(0)), operand(0)}, {withLanesOf(operand(0), boolean)});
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

    case Op::Check: return checkWithDetails();
    case Op::CheckIndex: return is({integer, integer}, {});
    case Op::Variable: return is({}, {aCell.of(result())});
    case Op::Load: return takes({Type::cell(result())});
    case Op::Store: return is({aCell.of(operand(0)), operand(0).element()}, {});
    case Op::GlobalGet: return is({}, {globalType()});
    case Op::GlobalSet: return is({globalType()}, {});

    case Op::FunctionRef:
    case Op::RequirementRef:
    case Op::Closure:
    case Op::Apply:
    case Op::ParallelMap:
    case Op::LaneMap:
    case Op::Jvp:
    case Op::Vjp:
    case Op::CanDifferentiate:
    case Op::WithRule:
    case Op::WitnessFunction:
    case Op::DifferentiableFunction:
    case Op::DifferentiableFunctionExtract: return checkFunctionInst(inst, declarations);
    case Op::Derived: return derived();
    case Op::IsConstant: return is({operand(0)}, {boolean});
    case Op::WithoutDerivative:
    case Op::Copy: return takes({result()});
    case Op::Checkpoint: return is({integer}, {});
    case Op::Mute: return is({}, {});

    case Op::TapeAllocate: return tapeRecords({integer}, {Type::tape()}, inst.attributes.types.size());
    case Op::TapeStore: return tapeRecords(followedByRest({Type::tape(), integer}), {}, inst.operands.size() - 2);
    case Op::TapeLoad: return tapeRecords({Type::tape(), integer}, typesOf(inst.results), inst.results.size());
    case Op::TapeMark: return is({}, {result()});
    case Op::TapeRelease: return is({operand(0)}, {});

    case Op::LaneSplat: return takes({someLanes.of(result()).element()});
    case Op::LaneIndices: return is({}, {anInt.of(someLanes.of(result()))});
    case Op::LaneGet: return is({someLanes.of(operand(0)), integer}, {operand(0).element()});
    case Op::LaneAny: return is({aBool.of(operand(0))}, {boolean});
    case Op::LaneMean: return is({operand(0)}, {scalarOf(operand(0))});
    case Op::Destroy: return is({operand(0)}, {});

    case Op::If: return takes({boolean});
    case Op::For: return takes(followedByResults({integer, integer}));
    case Op::While: return takes(followedByResults({}));
    case Op::Yield:
    case Op::Return: return gives({});
    case Op::CondBranch: return is({boolean}, {});
    case Op::Branch:
    case Op::Unreachable: return is({}, {});
    }
  }

private:
  void uniform(const TypeClass& kind, size_t count) const { takes(Types(count, kind.of(result()))); }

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
    require(!isBool(result()) || inst.attributes.integer == 0 || inst.attributes.integer == 1, "a Bool is 0 or 1");
  }

  void select() const {
    Type condition = aBool.of(operand(0));
    takes({condition, result(), result()});
    if (condition.is(TypeKind::Lanes)) requireType(condition, withLanesOf(result(), boolean), "operand 0");
  }

  void math() const {
    require(inst.attributes.integer >= 0 && inst.attributes.integer < mathFunctionCount,
            "no function has the number {}", inst.attributes.integer);
    MathFunction function = inst.math();
    bool takesInts = function == MathFunction::Abs || function == MathFunction::Min || function == MathFunction::Max ||
                     function == MathFunction::Sign;
    uniform(takesInts ? aNumber : aReal, arity(function));
  }

  void access() const {
    Type base = operand(0);
    Type part = base;
    Types operands{base};
    for (int step : inst.attributes.indices) {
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

  void matrixProduct() const {
    Type scalar = scalarOf(aNumber.of(anArray.of(result()).element()));
    takes({result(), anArray.of(operand(1)), anArray.of(operand(2)), integer, integer, integer});
    for (size_t factor : {1, 2}) requireType(scalarOf(operand(factor).element()), scalar, "a factor's element");
  }

  void checkWithDetails() const {
    is(followedByRest({boolean}), {});
    for (const Value* detail : inst.operandsFrom(1)) aPrintable.of(detail->type);
  }

  Type globalType() const {
    const Global* global = declarations.findGlobal(inst.attributes.text);
    require(global != nullptr, "the module has no global '{}'", inst.attributes.text);
    return global->type;
  }

  void tapeRecords(const Types& operands, const Types& results, size_t fieldCount) const {
    is(operands, results);
    size_t known = declarations.recordSizes.try_emplace(inst.attributes.integer, fieldCount).first->second;
    require(fieldCount == known, "its record has {} fields, but layout {} has {}", fieldCount, inst.attributes.integer,
            known);
  }

  /// A generic type's tangent rests on constraints that TIL does not keep, so `actual` then stands.
  static Type tangentOf(Type type, Type actual) { return type.isGeneric() ? actual : type.tangent(); }

  void derived() const {
    std::string_view name = inst.attributes.text;
    Type x = operand(0);
    if (name == "describe") return is({x}, {Type::string()});
    if (name == "equal") return is({x, x}, {boolean});
    if (name == "zero" || name == "project") return is({x}, {tangentOf(x, result())});
    if (name == "lift" || name == "move") return is({x, tangentOf(x, operand(1))}, {x});
    if (name == "scaled") return is({x, Type::f64()}, {x});
    if (name == "dot") return is({x, x}, {Type::f64()});
    if (name == "scalar_count") return is({x}, {integer});
    if (name == "flatten") return is({x}, {Type::array(Type::f64())});
    if (name == "unflatten") return is({x, Type::array(Type::f64())}, {x});
    fail("no derived operation is named '{}'", name);
  }

  const Declarations& declarations;
  const Type integer = Type::integer();
  const Type boolean = Type::boolean();
};

} // namespace

void checkInst(const Inst& inst, const Declarations& declarations) { InstRules(inst, declarations).check(); }

} // namespace talus::verify
