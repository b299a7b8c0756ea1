"""Builds the extension's zip, with the wheels that it needs, and has Blender validate it."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".tools" / "wheels"

# The codecs, then wgpu and what it imports. NumPy and zstandard come with Blender.
BUNDLED = {"pillow", "zlib-ng", "wgpu", "cffi", "pycparser", "rendercanvas", "rubicon-objc"}
# For each of the manifest's platforms, the wheel tags that it accepts and its Python versions.
# Linux distributions build Blender against their own Python, which may be newer than Blender's.
TARGETS = {
    "linux-x64": (["manylinux_2_28_x86_64", "manylinux2014_x86_64"], ["3.13", "3.14"]),
    "macos-arm64": (["macosx_11_0_arm64"], ["3.13"]),
    "windows-arm64": (["win_arm64"], ["3.13"]),
    "windows-x64": (["win_amd64"], ["3.13"]),
}


def download(tags: list[str], python: str) -> list[Path]:
    """The bundled wheels for one target, which are fetched once for each set of pins."""
    pins = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]
    arguments = [
        *(f"--platform={tag}" for tag in tags),
        f"--python-version={python}",
        *(pin for pin in pins["constraint-dependencies"] if pin.split("==")[0] in BUNDLED),
    ]
    folder = CACHE / sha256(" ".join(arguments).encode()).hexdigest()[:16]
    if not (folder / "complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        # Another build may be at work too, so only whole files enter the cache.
        with tempfile.TemporaryDirectory(dir=CACHE) as partial:
            pip = [
                sys.executable,
                "-m",
                "pip",
                "download",
                "--quiet",
                "--disable-pip-version-check",
            ]
            options = ["--no-deps", "--only-binary=:all:", f"--dest={partial}"]
            subprocess.run([*pip, *options, *arguments], check=True)
            for wheel in Path(partial).iterdir():
                wheel.replace(folder / wheel.name)
        (folder / "complete").touch()
    return list(folder.glob("*.whl"))


def stage(folder: Path) -> str:
    """Lays the extension out with the manifest beside __init__.py, and gives the zip's name."""
    text = (ROOT / "blender_manifest.toml").read_text()
    manifest = tomllib.loads(text)
    shutil.copytree(ROOT / manifest["id"], folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "LICENSE", folder)
    (folder / "wheels").mkdir()
    targets = [TARGETS[platform] for platform in manifest["platforms"]]
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(download, tags, each) for tags, pythons in targets for each in pythons]
    for job in jobs:
        for wheel in job.result():
            shutil.copy(wheel, folder / "wheels")
    wheels = sorted(f"./wheels/{wheel.name}" for wheel in (folder / "wheels").iterdir())
    (folder / "blender_manifest.toml").write_text(
        f"wheels = {json.dumps(wheels, indent=2)}\n{text}"
    )
    return f"{manifest['id']}-{manifest['version']}.zip"


def extension_tool(*arguments: str | Path) -> None:
    """Runs `blender --command extension`, which the bpy module has as a script."""
    scripts = Path(bpy.utils.resource_path("LOCAL"), "scripts")
    tool = scripts / "addons_core" / "bl_pkg" / "cli" / "blender_ext.py"
    subprocess.run([sys.executable, tool, *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output-dir", type=Path, default=ROOT / "dist")
    output_dir: Path = parser.parse_args().output_dir
    output_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "source"
        archive = output_dir / stage(source)
        extension_tool("build", "--source-dir", source, "--output-filepath", archive)
    extension_tool("validate", archive)


if __name__ == "__main__":
    main()
