"""Builds the Go program into the wheel, where pip installs it as a script.

GOOS and GOARCH choose the platform. Without Go, or outside a checkout, the wheel holds
the client alone.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so one wheel serves glibc and musl. Go needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
}
ROOT = Path(__file__).resolve().parent.parent.parent.parent
PROGRAM = "./cmd/spicectl"


def go(*args: str) -> str:
    env = os.environ | {"CGO_ENABLED": "0"}
    return subprocess.check_output(["go", *args], cwd=ROOT, env=env, text=True).strip()


def notices() -> str:
    """Gather the licences of what is linked in, which must travel with the program."""
    listing = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}{{end}}{{end}}"
    lines = go("list", "-deps", "-f", listing, PROGRAM).splitlines()
    folders = dict(line.split("\t") for line in lines if line) | {"Go": go("env", "GOROOT")}
    return "\n".join(
        f"==== {module}: {file.name}\n\n{file.read_text('utf-8')}"
        for module, folder in sorted(folders.items())
        for file in sorted(Path(folder).iterdir())
        if file.is_file() and file.name.upper().startswith(("LICEN", "COPYING", "NOTICE"))
    )


class Hook(BuildHookInterface):  # type: ignore[type-arg]
    scratch: "tempfile.TemporaryDirectory[str] | None" = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        buildable = shutil.which("go") and (ROOT / PROGRAM).is_dir()
        tag = buildable and PLATFORMS.get("/".join(go("env", "GOOS", "GOARCH").split()))
        if not tag:
            self.app.display_warning("building the client alone: no Go, checkout or known platform")
            return

        self.scratch = tempfile.TemporaryDirectory()
        program, licences = Path(self.scratch.name, "spicectl"), Path(self.scratch.name, "licences")
        stamp = f"-s -w -X main.version={self.metadata.version}"
        go("build", "-trimpath", "-ldflags", stamp, "-o", str(program), PROGRAM)
        licences.write_text(notices(), "utf-8")
        build_data["tag"] = f"py3-none-{tag}"
        build_data["pure_python"] = False
        build_data["shared_scripts"][str(program)] = "spicectl"
        build_data["extra_metadata"][str(ROOT / "LICENSE")] = "LICENSE"
        build_data["extra_metadata"][str(licences)] = "THIRD_PARTY_LICENSES"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.scratch is not None:
            self.scratch.cleanup()
