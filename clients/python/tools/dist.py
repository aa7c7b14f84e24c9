"""Builds a wheel and an archive for each platform, and a list of their checksums."""

import argparse
import hashlib
import io
import os
import sys
import tarfile
import zipfile
from pathlib import Path, PurePosixPath

from hatchling.builders.wheel import WheelBuilder
from wheel_hook import PLATFORMS, ROOT, go

ARCHIVED = {"spicectl": 0o755, "LICENSE": 0o644, "THIRD_PARTY_LICENSES": 0o644}


def build(platform: str, output: Path) -> list[Path]:
    """The archive's program is the wheel's, so testing one tests both."""
    os.environ["GOOS"], os.environ["GOARCH"] = platform.split("/")
    builder = WheelBuilder(str(ROOT / "clients/python"))
    [wheel] = builder.build(directory=str(output), versions=["standard"])
    name = f"spicectl-{builder.metadata.version}-{platform.replace('/', '-')}"
    archive = output / f"{name}.tar.gz"
    built = int(os.environ.get("SOURCE_DATE_EPOCH", Path(wheel).stat().st_mtime))
    with zipfile.ZipFile(wheel) as source, tarfile.open(archive, "w:gz") as tar:
        members = {PurePosixPath(member).name: member for member in source.namelist()}
        for file, mode in ARCHIVED.items():
            data = source.read(members[file])
            info = tarfile.TarInfo(f"{name}/{file}")
            info.size, info.mode, info.mtime = len(data), mode, built
            tar.addfile(info, io.BytesIO(data))
    return [Path(wheel), archive]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="DIR")
    parser.add_argument("--platform", action="append", choices=PLATFORMS, help="default: all")
    args = parser.parse_args()
    try:
        go("version")
    except FileNotFoundError:
        sys.exit("dist: Go is not on PATH")

    sums = []
    for platform in args.platform or PLATFORMS:
        for file in build(platform, args.output):
            print(file)
            sums.append(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n")
    (args.output / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
