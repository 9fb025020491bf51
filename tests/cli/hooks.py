"""Running the command with something happening at a chosen moment, in its workers too."""

import os
import subprocess

from tests.cli.terminal import heed_ctrl_c, start
from tests.support import ROOT
from tests.triage.support import GIT_ENV, write

_HOOKS = '''
import ctypes, gc, multiprocessing, os, pkgutil, signal, sys, time
from pathlib import Path

def before(name):
    """Has the decorated function called before each call of `module:function`."""
    def patch(hook):
        module, _, function = name.partition(":")
        owner = pkgutil.resolve_name(module)
        real = getattr(owner, function)
        setattr(owner, function, lambda *a, **k: (hook(*a), real(*a, **k))[1])
    return patch
'''


def run_with(hooks, folder, *args, **options):
    """Runs the command in a folder and a process group of its own. Each process runs `hooks`."""
    site = write(folder.parent / f"{folder.name}-site", {"sitecustomize.py": _HOOKS + hooks})
    env = {**GIT_ENV, "PYTHONPATH": os.pathsep.join(map(str, (site, ROOT)))}
    options |= dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    if os.name == "posix":
        options |= {"start_new_session": True, "preexec_fn": heed_ctrl_c}
    with start(*args, cwd=folder, env=env, encoding="utf-8", **options) as process:
        try:
            stdout, stderr = process.communicate(timeout=120)
        finally:
            process.kill()
    assert "Traceback" not in stderr and "sitecustomize" not in stderr, stderr
    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)
