#include "frontend/sema/module/CFunctionRules.h"

#include "frontend/ast/ExternC.h"
#include "ir/CFunctions.h"

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(CParameterType, "a C function cannot take '{}'; it takes numbers, 'Bool' and 'OpaquePointer', arrays "
                                 "and matrices of numbers, any of these as 'inout', and 'String'");
TALUS_DIAGNOSTIC(CParameterIsVariadic, "a C function cannot be variadic; declare it with the arguments of one call");
TALUS_DIAGNOSTIC(CResultType, "a C function cannot give '{}'; it gives a number, a 'Bool' or an 'OpaquePointer', and "
                              "fills an array through an 'inout' parameter");
TALUS_DIAGNOSTIC(CResultIsInt, "the C function '{}' gives an 'int' of 32 bits, so as an 'Int' a negative result would "
                               "be misread; declare it with '-> Int32'");

/// Those of the C library and of POSIX.
constexpr std::string_view functionsThatGiveInt =
    " abs access atexit atoi chdir chmod close closedir dlclose dup dup2 fclose feclearexcept fegetround feof "
    "feraiseexcept ferror fesetround fetestexcept fflush fgetc fileno finite fork fprintf fputc fputs fscanf fseek "
    "fsync ftruncate getc getchar getpagesize getpid getppid ilogb ilogbf isalnum isalpha isatty isdigit isinf islower "
    "isnan isspace isupper kill memcmp mkdir mkstemp open pclose pipe posix_memalign printf putc putchar puts raise "
    "rand rand_r remove rename rmdir scanf sched_getcpu sched_yield setenv snprintf sprintf sscanf strcasecmp strcmp "
    "strcoll strncasecmp strncmp system tolower toupper ungetc unlink unsetenv usleep ";

bool givesInt(Name symbol) {
  // LAPACKE's norms and constants give floating-point numbers, and all its other functions a status.
  return functionsThatGiveInt.find(format(" {} ", symbol)) != Name::npos || symbol.starts_with("LAPACKE_");
}

bool isNamed(const Type* type, const library::Declaration& known) {
  return type->is(TypeKind::Nominal) && type->decl->module->isCore() && type->decl->name == known.name;
}

bool isScalar(const Type* type) {
  return isPlainCScalar(type) || isNamed(type, library::int32) ||
         isNamed(type->isOptional() ? type->arguments[0] : type, library::opaquePointer);
}

bool isBlockOfNumbers(const Type* type) {
  if (!type->is(TypeKind::Array) && !isNamed(type, library::matrix) && !isNamed(type, library::tensor)) return false;
  const Type* element = type->arguments[0];
  return isPlainCScalar(element) || isNamed(element, library::int32) || isNamed(element, library::complex);
}

} // namespace

void checkCTypes(const FuncDecl& function, Diagnostics& diagnostics) {
  for (const VarDecl* parameter : function.parameters) {
    const Type* type = parameter->type;
    bool isText = type->is(TypeKind::String) && !parameter->isInout;
    if (parameter->isVariadic)
      diagnostics.error(parameter->location, CParameterIsVariadic);
    else if (!type->hasError && (type->hasParameter || (!isScalar(type) && !isBlockOfNumbers(type) && !isText)))
      diagnostics.error(parameter->location, CParameterType, format("{}{}", parameter->isInout ? "inout " : "", *type));
  }
  const Type* result = function.result;
  if (!result->hasError && !isScalar(result) && !result->isVoid() && !result->is(TypeKind::Never))
    diagnostics.error(function.location, CResultType, *result);
  if (result->is(TypeKind::Int) && givesInt(ast::cSymbolOf(function)))
    diagnostics.warning(function.location, CResultIsInt, ast::cSymbolOf(function));
}

} // namespace talus::sema
