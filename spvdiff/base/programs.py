"""Finding the programs that spvdiff runs.

The current folder may be the checkout of a stranger's pull request, so nothing is taken from there.
On Windows, `subprocess` and `shutil.which` both look there first.
"""

import os

# A batch file comes last, wherever it is, since cmd.exe reads its arguments as commands.
_ENDINGS = (".exe", ".com", ".bat", ".cmd") if os.name == "nt" else ("",)


def find_program(name: str) -> str | None:
    """The absolute path of a program on the PATH. None if there is none.

    An entry of the PATH that is empty or `.` is passed over.
    """
    folders = [folder for folder in os.get_exec_path() if os.path.normpath(folder) != os.curdir]
    for ending in _ENDINGS:
        for folder in folders:
            path = os.path.join(folder, name + ending)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return os.path.abspath(path)
    return None
