"""Builds the wheel with CMake. It needs no other package, so `pip install` works with no index in reach."""
import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION = re.findall(r"project\(Talus VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
STEM = f"{PROJECT['name']}-{VERSION}"
TAG = "cp311-abi3-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
NO_HEADERS = "the build found no headers of Python 3.11 or later; install python3-dev"


def metadata() -> str:
    fields = [("Metadata-Version", "2.1"), ("Name", PROJECT["name"]), ("Version", VERSION),
              ("Summary", PROJECT["description"]), ("Requires-Python", PROJECT["requires-python"]),
              *(("Requires-Dist", requirement) for requirement in PROJECT["dependencies"])]
    return "".join(f"{name}: {value}\n" for name, value in fields)


def build_toolchain() -> Path:
    build = ROOT / "build"
    if not (build / "CMakeCache.txt").exists():
        subprocess.run(["cmake", "-S", ROOT, "-B", build], check=True)
    subprocess.run(["cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0)))], check=True)
    return build


def stage_package(build: Path, stage: Path) -> None:
    """Leaves the package in `stage`, with the toolchain inside it."""
    toolchain = stage / "toolchain"
    subprocess.run(["cmake", "--install", build, "--prefix", toolchain, "--strip"], check=True)
    package = toolchain / "lib/talus/python/talus"
    if not package.exists():
        raise RuntimeError(NO_HEADERS)
    package.rename(stage / "talus")
    toolchain.rename(stage / "talus/_toolchain")


def stage_pointer(build: Path, stage: Path) -> None:
    """Leaves a package in `stage` that runs the checkout's sources, and takes the native module from the build."""
    folders = [str(ROOT / "python/talus"), str(build / "lib/talus/python/talus")]
    if not Path(folders[1]).exists():
        raise RuntimeError(NO_HEADERS)
    (stage / "talus").mkdir()
    (stage / "talus/__init__.py").write_text(f"""__path__[:] = {folders!a}
__file__ = __path__[0] + "/__init__.py"
with open(__file__, "rb") as _source:
    exec(compile(_source.read(), __file__, "exec"))
""")


def write_dist_info(stage: Path) -> None:
    info = stage / f"{STEM}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(metadata())
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: talus\nRoot-Is-Purelib: false\nTag: {TAG}\n")
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    (info / "entry_points.txt").write_text("[console_scripts]\n" + scripts)
    lines = []
    for file in files_in(stage):
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).rstrip(b"=").decode()
        lines.append(f"{file.relative_to(stage)},sha256={digest},{file.stat().st_size}\n")
    (info / "RECORD").write_text("".join(lines) + f"{info.name}/RECORD,,\n")


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def build_wheel(wheel_directory: str, config_settings: dict[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    return write_wheel(stage_package, wheel_directory, config_settings)


def build_editable(wheel_directory: str, config_settings: dict[str, str] | None = None,
                   metadata_directory: str | None = None) -> str:
    return write_wheel(stage_pointer, wheel_directory, config_settings)


def write_wheel(fill: Callable[[Path, Path], None], wheel_directory: str,
                config_settings: dict[str, str] | None) -> str:
    """The setting `prebuilt` names a finished build to take as it is."""
    prebuilt = (config_settings or {}).get("prebuilt")
    name = f"{STEM}-{TAG}.whl"
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        fill(ROOT / prebuilt if prebuilt else build_toolchain(), stage)
        write_dist_info(stage)
        with zipfile.ZipFile(Path(wheel_directory) / name, "w", zipfile.ZIP_DEFLATED) as wheel:
            for file in files_in(stage):
                wheel.write(file, file.relative_to(stage))
    return name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    name = f"{STEM}.tar.gz"
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    with tarfile.open(Path(sdist_directory) / name, "w:gz") as archive, tempfile.NamedTemporaryFile("w") as info:
        for file in filter(None, tracked.split("\0")):
            archive.add(ROOT / file, f"{STEM}/{file}")
        print(metadata(), file=info, flush=True)
        archive.add(info.name, f"{STEM}/PKG-INFO")
    return name
