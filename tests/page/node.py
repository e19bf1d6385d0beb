"""The page's modules under node, with no browser and no server."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import kernelglass

PACKAGE = Path(kernelglass.__file__).parent


def lay_out(folder):
    """Copies the modules to the places that the server gives them."""
    shutil.copytree(PACKAGE / "web" / "ui", folder, dirs_exist_ok=True)
    for module in PACKAGE.glob("families/*/*.js"):
        copy = folder / module.relative_to(PACKAGE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(module, copy)
    (folder / "package.json").write_text('{"type": "module"}')


@contextmanager
def running(program, folder):
    lay_out(folder)
    command = [program, Path(__file__).with_suffix(".mjs")]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def call(modules, source, *values):
            """Calls the function in `source`, which sees what the modules export, and returns its result.

            `js("display/format.js", "(all) => all.map(percent)", [0.5])` gives `["50%"]`. Spaces separate several
            modules. Values travel as JSON, and an element comes back as its text.
            """
            request = {"modules": modules.split(), "source": source, "values": values}
            print(json.dumps(request), file=node.stdin, flush=True)
            reply = json.loads(node.stdout.readline())
            assert "error" not in reply, reply["error"]
            return reply["result"]

        yield call
