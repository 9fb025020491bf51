"""Running spvdiff or pytest in a fork of a process that has it loaded, to spare the imports.

Run as a script, this is that process. It reads a request a line, and answers with an exit code.
"""

import gc
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

_STREAMS = ("stdin", "stdout", "stderr")
_LIBRARIES = ("networkx", "rapidfuzz.distance", "concurrent.futures.process")
CAN_FORK = sys.platform == "linux"


def run_forked(args, stdin, cwd, env, program="spvdiff"):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in _STREAMS]
        paths[0].write_bytes(stdin)
        server = _server(program)
        print(
            json.dumps([args, str(cwd or os.getcwd()), env, folder]), file=server.stdin, flush=True
        )
        code = int(server.stdout.readline())
        return subprocess.CompletedProcess(args, code, *(path.read_bytes() for path in paths[1:]))


@cache
def _server(program):
    pipe, root = subprocess.PIPE, Path(__file__).parent.parent
    command = [sys.executable, "-m", "tests.forking", program]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=root)


def _serve(program):
    import spvdiff
    from spvdiff.__main__ import main as run
    from spvdiff.render.formats import View, render_diff

    modules = (found.name for found in pkgutil.walk_packages(spvdiff.__path__, "spvdiff."))
    for name in (*_LIBRARIES, *(name for name in modules if "pytest" not in name)):
        import_module(name)
    # What is loaded on first use, such as the grammar and the templates, is inherited too.
    shaders = Path(__file__).parent.parent / "testdata" / "shaders"
    diff = spvdiff.diff(shaders / "lit.spv", shaders / "lit-edited.spvasm", view="statements")
    render_diff(diff, "html", View())
    if program == "pytest":
        run = import_module("pytest").console_main
    gc.freeze()
    for request in os.fdopen(os.dup(0)):
        args, cwd, env, folder = json.loads(request)
        if child := os.fork():
            os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            continue
        for number, name in enumerate(_STREAMS):
            os.dup2(os.open(Path(folder, name), os.O_RDWR | os.O_CREAT), number)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv[1:] = args
        try:
            code = run()
        except SystemExit as end:
            code = end.code or 0
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    _serve(sys.argv[1])
