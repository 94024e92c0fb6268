"""The lit format of test/programs."""
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test

from harness.directives import fault


class ProgramFormat(lit.formats.FileBasedTest):  # type: ignore[misc]
    """Each program is one test, which runs once in each mode."""

    def __init__(self, modes: list[str]) -> None:
        self.modes = modes

    def getTestsForPath(self, suite: Any, path: tuple[str, ...], lit_config: Any, config: Any) -> Iterator[Any]:
        file = Path(suite.getSourcePath(path))
        is_import = file.name != "Main.talus" and file.with_name("Main.talus").exists()
        if file.suffix == ".talus" and not is_import:
            yield lit.Test.Test(suite, path, config)

    def execute(self, test: Any, lit_config: Any) -> Any:
        for mode in self.modes:
            if why := fault(test.config.talus, Path(test.getSourcePath()), mode, test.config.environment):
                return lit.Test.Result(lit.Test.FAIL, f"{mode}: {why}")
        return lit.Test.Result(lit.Test.PASS)
