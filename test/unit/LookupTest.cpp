// Lookup as a tool would use it: on declarations alone, with no body checked.
#include "frontend/sema/lookup/NameLookup.h"
#include "frontend/syntax/Parse.h"

#include <gtest/gtest.h>

namespace talus::sema {
namespace {

constexpr std::string_view coreSource = R"(
public enum Optional<Wrapped> { case none; case some(Wrapped) }
public protocol Numeric {}
public protocol Real {}
public protocol Differentiable {}
public protocol ExpressibleByIntegerLiteral {}
public protocol ExpressibleByFloatLiteral {}
public protocol AdditiveArithmetic {}
public protocol AlgebraicField {}
public protocol _FixedTangent {}
public protocol _Tangent {}
public protocol Equatable {}
public protocol Sequence {}
public protocol CustomStringConvertible {}
)";

constexpr std::string_view source = R"(
protocol Shape {}
extension Shape { func scaled(by factor: Double) {} }
struct Circle: Shape {
    var radius: Double
    private var secret: Int
    func scaled(to radius: Double) {}
    func inside() {}
}
func radius(of circle: Circle) {}
func outside() {}
)";

class Lookup : public testing::Test {
protected:
  Module* parse(Name name, std::string_view text) {
    auto* parsed = context.make<Module>();
    parsed->name = name;
    syntax::parse(name, text, *parsed, context, diagnostics);
    return parsed;
  }

  Decl& topLevel(Name name) { return *declarations.names.topLevel(module, name).at(0); }
  Decl& member(Name name) { return *declarations.names.members(topLevel("Circle"), name).at(0); }
  const Type* circle() { return declarations.resolveType({.name = "Circle"}, topLevel("outside")); }

  /// The start of a function's body.
  struct Place {
    Place(Lookup& test, Decl& function)
        : scopes(function.cast<FuncDecl>(), test.diagnostics), members(test.solver, scopes, test.diagnostics),
          names(test.solver, scopes, members, test.diagnostics) {
      test.declarations.resolve(scopes.function());
      for (VarDecl* parameter : parametersAndSelf(scopes.function())) scopes.declare(*parameter);
    }

    Scopes scopes;
    MemberLookup members;
    NameLookup names;
  };

  Context context;
  Diagnostics diagnostics;
  Module& module = *parse("Shapes", source);
  InterfaceLoader loader = [this](Name name) { return parse(name, coreSource); };
  Declarations declarations{module, context, loader,
                            [](FuncDecl&, Declarations&, Diagnostics&) { FAIL() << "a body was checked"; },
                            diagnostics};
  Solver solver{declarations};
};

TEST_F(Lookup, MembersComeFromTheTypeAndItsProtocols) {
  Place place(*this, topLevel("outside"));
  auto found = std::get<Overloads>(place.members.resolve(circle(), Receiver::Value, {"scaled"}, Use::Callee));
  ASSERT_EQ(found.candidates.size(), 2u);
  EXPECT_EQ(fullName(*found.candidates[0].function), "scaled(to:)");
  EXPECT_EQ(fullName(*found.candidates[1].function), "scaled(by:)");
  EXPECT_EQ(diagnostics.render(), "");
}

TEST_F(Lookup, PrivateMemberIsFoundOnlyInsideItsType) {
  Meaning inside = Place(*this, member("inside")).members.resolve(circle(), Receiver::Value, {"secret"}, Use::Value);
  EXPECT_EQ(std::get<meaning::Property>(inside).property, &member("secret"));
  Meaning outside =
      Place(*this, topLevel("outside")).members.resolve(circle(), Receiver::Value, {"secret"}, Use::Value);
  EXPECT_TRUE(std::holds_alternative<meaning::Invalid>(outside));
  EXPECT_EQ(diagnostics.render(), "talus: error: 'secret' of 'Circle' is private\n");
}

TEST_F(Lookup, ParameterHidesProperty) {
  Place place(*this, member("scaled"));
  Meaning found = place.names.resolve({"radius"}, Use::Value).meaning;
  EXPECT_EQ(std::get<meaning::LocalVariable>(found).variable, place.scopes.function().parameters[0]);
}

TEST_F(Lookup, CallLooksPastPropertyThatHoldsNoFunction) {
  Place place(*this, member("inside"));
  auto [value, self] = place.names.resolve({"radius"}, Use::Value);
  EXPECT_EQ(std::get<meaning::Property>(value).property, &member("radius"));
  EXPECT_EQ(self, place.scopes.function().self);
  auto called = std::get<Overloads>(place.names.resolve({"radius"}, Use::Callee).meaning);
  ASSERT_EQ(called.candidates.size(), 1u);
  EXPECT_EQ(called.candidates[0].function, &topLevel("radius"));
}

} // namespace
} // namespace talus::sema
