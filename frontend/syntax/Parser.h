// The parser's parts, which are shared by its files.
#pragma once

#include "frontend/syntax/Lexer.h"
#include "frontend/syntax/Marks.h"
#include "frontend/syntax/Parse.h"
#include "support/FunctionRef.h"

#include <utility>

namespace talus::syntax {

/// Recursive descent. After an error it unwinds to the nearest list of statements or members, and resumes at the next.
class Parser {
public:
  /// It finds no doc comments.
  Parser(std::string_view path, std::vector<Token> tokens, ast::Context& context, Diagnostics& diagnostics)
      : path(path), tokens(std::move(tokens)), context(context), diagnostics(diagnostics) {}
  Parser(std::string_view path, std::string_view text, ast::Context& context, Diagnostics& diagnostics,
         Lenience* lenience = nullptr)
      : path(path), text(text), tokens(tokenize(path, text, diagnostics)), context(context), diagnostics(diagnostics),
        lenience(lenience) {}

  bool parseFile(ast::Module& module);

  /// If set, it gets the marks.
  std::vector<Mark>* marks = nullptr;

private:
  struct SyntaxError {};
  /// Ends the whole parse.
  struct Abandoned {};

  /// Gives a variable a value until the end of a scope.
  template <class T> class Setting {
  public:
    Setting(T& variable, T value) : variable(variable), saved(std::exchange(variable, value)) {}
    ~Setting() { variable = saved; }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;

  private:
    T& variable;
    T saved;
  };

  /// One level of nesting, counted against the limits.
  class Nesting {
  public:
    explicit Nesting(Parser& parser);
    ~Nesting();
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    /// Counts a node that takes all that was parsed at this level as its operand, like each `+` of a sum.
    void addLink();

  private:
    Parser& parser;
    unsigned outerHeight;
  };

  /// What stands before the keyword of a declaration.
  struct Modifiers {
    std::vector<ast::Attribute> attributes;
    ast::Extent extent;
    ast::Name documentation;
    ast::Access access = ast::Access::Unspecified;
    bool isStatic = false, isMutating = false, hasPrivateSetter = false, isIndirect = false;
  };
  enum class Scope : uint8_t { Statements, Members };
  enum class Binder : uint8_t { None, Let, Var };

  // Tokens and errors (Parser.cpp).
  const Token& tokenAt(size_t index) const { return tokens[index < tokens.size() ? index : tokens.size() - 1]; }
  const Token& peek(size_t ahead = 0) const { return tokenAt(position + ahead); }
  bool at(std::string_view spelling) const { return peek().is(spelling); }
  bool atOnSameLine(std::string_view spelling) const { return at(spelling) && !peek().startsLine; }
  bool atEnd() const { return peek().kind == TokenKind::End; }
  /// Whether the token is one of the keywords, operators or punctuation in a list.
  static bool isAny(const Token& token, std::string_view list) {
    return token.is(token.text) && isAmong(token.text, list);
  }
  Location here() const { return Location::at(path, peek().line, peek().column); }
  /// Moves on, and gives the text of the token passed.
  ast::Name take();
  bool accept(std::string_view spelling);
  bool acceptWord(std::string_view word);
  void mark(Role role, int precedence = 0) {
    if (marks) marks->push_back({peek().line, peek().column, role, precedence});
  }
  /// Takes `prefix` off the front of an operator, such as one `>` off `>>`.
  bool acceptPrefix(std::string_view prefix);
  void expect(std::string_view spelling, std::string_view purpose);
  ast::Name expectName(std::string_view what);
  template <class T> T* make() {
    T* node = context.make<T>(here());
    if constexpr (std::is_base_of_v<ast::Decl, T>)
      if (lenience) lenience->declarations.push_back(node);
    return node;
  }
  /// The range from the token at `first` through the last that was taken.
  ast::Extent extentFrom(size_t first) const { return {tokens[first].start, tokens[first].start, endOfTaken()}; }
  unsigned endOfTaken() const { return position == 0 ? 0 : tokens[position - 1].end; }

  template <class... Arguments>
  [[noreturn]] void fail(Location location, const DiagnosticKind& kind, const Arguments&... arguments) {
    report(location, kind, format(kind.pattern, arguments...));
    throw SyntaxError();
  }
  void report(Location location, const DiagnosticKind& kind, std::string message);
  [[noreturn]] void expected(std::string_view what);
  /// The same, except that a lenient parse goes on as if it were there.
  void missing(std::string_view what);
  ast::Expr* missingExpr(std::string_view what = "an expression");
  /// Names a feature of Swift that Talus lacks.
  [[noreturn]] void unsupported(std::string_view feature, std::string_view advice = {});
  void rejectUnsupportedKeyword();

  /// Parses items parted by commas, from the opening bracket at hand through `closer`.
  void parseList(std::string_view closer, FunctionRef<void()> parseItem);
  /// Parses items parted by line breaks or semicolons, up to one of the tokens in `closers`, and recovers from errors.
  void parseLines(std::string_view closers, FunctionRef<void()> parseItem);
  /// Parses `{`, the contents and `}`, and gives the place of the last.
  Location parseBraces(std::string_view purpose, FunctionRef<void()> parseContents);
  void skipItem(size_t start);

  // Types (ParseType.cpp).
  ast::TypeRepr* makeType(ast::TypeRepr::Kind kind, Location location);
  ast::TypeRepr* parseType();
  bool parseTypeAttributes();
  ast::TypeRepr* parsePrimaryType();
  ast::TypeRepr* parseNamedType(ast::TypeRepr* base);
  ast::TypeRepr* parseParenthesizedType();
  ast::TypeRepr* parseAnnotation();
  ast::TypeRepr* parseResultType();
  bool atGenericArguments() const;
  std::vector<ast::TypeRepr*> parseGenericArguments();
  void parseGenericParameters(ast::GenericDecl& decl);
  void parseConstraints(ast::GenericDecl& decl, ast::TypeRepr* subject);
  void parseWhereClause(ast::GenericDecl& decl);
  std::vector<ast::TypeRepr*> parseInheritance();

  // Expressions (ParseExpr.cpp, ParseClosure.cpp).
  ast::Expr* parseExpr();
  /// An expression that a block follows.
  ast::Expr* parseExprBeforeBlock();
  ast::Expr* parseExprWithoutAssignment();
  ast::Expr* parseOperators(int weakest);
  ast::Expr* parseInfix(ast::Expr* left, int precedence);
  ast::Expr* parseTernary(ast::Expr* condition);
  ast::Expr* parseCast(ast::Expr* operand);
  ast::Expr* parsePrefix();
  ast::Expr* parsePostfix();
  ast::Expr* parseSuffixes(ast::Expr* base);
  ast::Expr* parseSuffix(ast::Expr* base);
  ast::Expr* parsePrimary();
  ast::Expr* parseKeywordExpr();
  ast::Expr* parseName();
  ast::Expr* parseMember(ast::Expr* base);
  ast::Expr* parseApply(ast::Expr* callee);
  void noteCallAroundFocus(const ast::ApplyExpr& apply, size_t opening);
  ast::Expr* parseString();
  ast::Expr* parseArray();
  ast::Expr* parseParenthesized();
  std::vector<ast::Name> parseCompoundLabels();
  std::vector<ast::Argument> parseArguments(std::string_view closer);
  ast::Name parseLabel();
  bool atTrailingClosure() const;
  bool atClosureSignature() const;
  ast::Expr* parseClosure();
  void parseClosureSignature(ast::FuncDecl& function);
  void declareImplicitParameter();
  static bool isKnownOperator(std::string_view spelling);

  // Patterns (ParsePattern.cpp).
  ast::Pattern* parseBindingPattern(Binder binder);
  ast::Pattern* parseMatchPattern(Binder binder);
  ast::Pattern* parsePrimaryPattern(Binder binder);
  ast::Pattern* parseEnumPattern(Binder binder);
  ast::Pattern* parseTuplePattern(FunctionRef<ast::Pattern*()> parseElement);
  std::vector<ast::Pattern*> parsePatternList(FunctionRef<ast::Pattern*()> parseElement);
  bool atEnumPattern() const;
  Binder parseBinder();

  // Statements (ParseStmt.cpp).
  void parseStatements(std::string_view closers, std::vector<ast::Stmt*>& statements);
  ast::Stmt* parseStatement();
  ast::Stmt* parseUnlabelledStatement();
  ast::BlockStmt* parseBlock(std::string_view purpose);
  ast::Stmt* parseCheckpointedLoop();
  ast::Condition parseCondition();
  std::vector<ast::Condition> parseConditions(bool isGuard = false);
  ast::Stmt* parseIf();
  ast::Stmt* parseGuard();
  ast::Stmt* parseSwitch();
  ast::SwitchCase parseSwitchCase();
  ast::Stmt* parseWhile();
  ast::Stmt* parseRepeat();
  ast::Stmt* parseFor();
  ast::Stmt* parseJump(ast::JumpStmt* jump);
  ast::Stmt* parseReturn();
  bool atStatementKeyword() const;

  // Declarations (ParseDecl.cpp, ParseStorage.cpp).
  bool atDeclaration() const;
  ast::Attribute parseAttribute();
  Modifiers parseModifiers(Scope scope);
  bool parseAccess(Modifiers& modifiers, Scope scope);
  void applyModifiers(const Modifiers& modifiers, ast::Decl& decl);
  void parseDeclarationStatement(std::vector<ast::Stmt*>& statements);
  void parseMemberDeclaration(std::vector<ast::Decl*>& members);
  std::vector<ast::Decl*> parseMembers();
  ast::Decl* parseDeclaration();
  ast::Decl* parseImport();
  ast::Decl* parseFunction();
  ast::Decl* parseInitializer();
  ast::Decl* parseNominal(ast::NominalDecl::Form form);
  ast::Decl* parseExtension();
  ast::Decl* parseTypeAlias();
  ast::CaseDecl* parseCase();
  void parseSignatureAndBody(ast::FuncDecl& function, bool namesAreLabels);
  ast::BlockStmt* parseFunctionBody();
  std::vector<ast::VarDecl*> parseParameters(bool namesAreLabels);
  void parseParameterType(ast::VarDecl& parameter);
  void parseBindings(const Modifiers& modifiers, std::vector<ast::Stmt*>& statements);
  void applyModifiers(const Modifiers& modifiers, ast::Pattern& pattern);
  bool atComputedVariable() const;
  std::vector<ast::PropertyDecl*> parseProperties();
  ast::Decl* parseSubscript();
  bool atAccessor(size_t ahead) const;
  void parseAccessors(ast::PropertyDecl& property);
  void parseAccessor(ast::PropertyDecl& property);
  ast::FuncDecl* makeAccessor(const ast::PropertyDecl& property, ast::FuncRole role);

  std::string_view path, text;
  std::vector<Token> tokens;
  ast::Context& context;
  Diagnostics& diagnostics;
  Lenience* lenience = nullptr;
  size_t position = 0;
  unsigned lastErrorLine = 0;
  /// How many statements and members were skipped for errors, outside the bodies of functions that are finished.
  unsigned skippedItems = 0;
  /// The compiler has no use for the doc comments of an import.
  bool keepsComments = true;
  /// Whether every brace of the file has its partner. If not, the parse ends at the first error, since what follows
  /// might be read in the wrong scope.
  bool bracesBalance = true;
  /// `depth` counts the parser's recursion. `height` is that of the tallest tree made at the innermost level: a loop
  /// parses `a + b + c + …` with no recursion, but the tree's readers recurse.
  unsigned depth = 0, height = 0;
  /// A `{` opens the statement's block, rather than a trailing closure.
  bool blockFollows = false;
  /// The conditions are a `guard`'s, so braces before an `else` are not a block.
  bool elseFollows = false;
  /// `init`, `subscript` and operators may be named, as in `@derivative(of:)`.
  bool inAttribute = false;
  /// The closure that a `$0` belongs to.
  ast::ClosureExpr* closure = nullptr;
};

} // namespace talus::syntax
