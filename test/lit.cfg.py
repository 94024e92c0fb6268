"""The lit configuration. test/run.py supplies the parameters."""
import os
import platform
import re
import sys

import lit.formats

here = os.path.dirname(__file__)
build = lit_config.params["build"]
llvm_tools = lit_config.params["llvm_tools"]

config.name = "Talus"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".til", ".talus", ".test"]
config.excludes = ["Inputs", "harness", "fuzz"]
config.test_source_root = here
config.test_exec_root = os.path.join(build, "test")

config.talus = os.path.join(build, "bin", "talus")
config.substitutions += [
    ("%talus-opt", os.path.join(build, "bin", "talus-opt")),
    ("%talus", config.talus),
    ("%exits", os.path.join(here, "harness", "exits")),
    ("%python", sys.executable),
    ("%root", os.path.dirname(here)),
    ("%build", build),
]

config.environment["PATH"] = llvm_tools + os.pathsep + config.environment["PATH"]
config.environment["TALUS_VERIFY"] = "1"
config.environment["TALUS_CHECK_LEAKS"] = "1"
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
for name in ("TALUS_CACHE_DIR", "TALUS_DIAGNOSTIC_LOG"):
    config.environment[name] = os.environ[name]

if "heavy_python" in lit_config.params:
    config.available_features.add("heavy-python")
    config.substitutions.insert(0, ("%heavy-python", lit_config.params["heavy_python"]))

# A program that loads a checked library must be linked with the same sanitizer.
with open(os.path.join(build, "CMakeCache.txt")) as cache:
    sanitizer = "".join(re.findall(r"^TALUS_SANITIZE:\w+=(\w+)", cache.read(), re.M))
sanitizer_flags = {"address": "-fsanitize=address,undefined", "thread": "-fsanitize=thread"}.get(sanitizer)
c_compiler = f"clang {sanitizer_flags} -fsanitize-link-c++-runtime -Wl,-lstdc++" if sanitizer else "cc"
cxx_compiler = f"clang++ {sanitizer_flags}" if sanitizer else "c++"
config.substitutions += [("%cc", c_compiler), ("%cxx", cxx_compiler)]
if sanitizer:
    config.available_features.add(f"{sanitizer}-sanitizer")
    config.environment.update(CC=c_compiler, CXX=cxx_compiler)
if sanitizer == "address":
    config.substitutions.insert(0, ("%python", os.path.join(build, "test", "checked-python")))

if platform.machine() == "x86_64":
    config.available_features.add("x86-64")
