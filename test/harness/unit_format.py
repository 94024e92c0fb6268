"""The lit format of test/unit."""
import subprocess
from collections.abc import Iterator
from typing import Any

import lit.formats
import lit.Test


class UnitFormat(lit.formats.TestFormat):  # type: ignore[misc]
    """Each GoogleTest case is one test, in a process of its own, since types are interned process-wide."""

    def __init__(self, executable: str) -> None:
        self.executable = executable

    def getTestsInDirectory(self, suite: Any, path: tuple[str, ...], lit_config: Any, config: Any) -> Iterator[Any]:
        try:
            listing = subprocess.run([self.executable, "--gtest_list_tests"], capture_output=True, text=True,
                                     check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            lit_config.error(f"cannot list the unit tests: {error}")
            return
        group = ""
        for line in listing.splitlines():
            name = line.split("#")[0].strip()
            if line.startswith(" "):
                yield lit.Test.Test(suite, (*path, group + name), config)
            else:
                group = name

    def execute(self, test: Any, lit_config: Any) -> Any:
        done = subprocess.run([self.executable, f"--gtest_filter={test.path_in_suite[-1]}"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace",
                              env=test.config.environment)
        return lit.Test.Result(lit.Test.FAIL if done.returncode else lit.Test.PASS, done.stdout)
