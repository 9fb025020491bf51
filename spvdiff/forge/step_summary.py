"""Adding a report to the summary page of a GitHub Actions job."""

import re

from spvdiff.base.errors import InputError

_LIMIT = 1 << 20  # bytes from one step; GitHub drops the whole of a longer summary
_CUT = b"\n_The rest does not fit in a job summary._\n"


def add_to_summary(path: str, report: str) -> None:
    data = b"\n" + report.encode().rstrip() + b"\n"
    try:
        with open(path, "ab") as file:
            room = _LIMIT - file.tell()
            if len(data) <= room:
                file.write(data)
            elif len(_CUT) <= room:
                file.write(_whole_blocks(data[: room - len(_CUT)]) + _CUT)
    except OSError as error:
        raise InputError(path, f"cannot write the job summary: {error.strerror}") from None


def _whole_blocks(data: bytes) -> bytes:
    """Cut the data at the last line end that is in no fence and no `<details>`."""
    fence = b""
    depth = position = end = 0
    for line in data.split(b"\n")[:-1]:
        position += len(line) + 1
        if fence:
            fence = b"" if line.startswith(fence) else fence
        elif opening := re.match(rb"`{3,}(?=[^`]*$)", line):
            fence = opening[0]
        elif line.startswith(b"<details"):
            depth += 1
        elif line.startswith(b"</details>"):
            depth -= 1
        if not fence and not depth:
            end = position
    return data[:end]
