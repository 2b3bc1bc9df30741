"""Build the conda-forge environment of `environment.yml` where no conda tool is installed."""

import asyncio
import os
import sys
from pathlib import Path

import rattler
import yaml


async def create(prefix: Path) -> None:
    wanted = yaml.safe_load((Path(__file__).parents[1] / "environment.yml").read_text())
    records = await rattler.solve(
        wanted["channels"], wanted["dependencies"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix.resolve(), show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1])))
    os._exit(0)  # rattler's threads can crash the interpreter as it shuts down.
