"""Where a test's goldens are. Users store files under these names, so they must never change."""

import re
from pathlib import Path
from zlib import crc32

import pytest

_NOT_IN_A_FILE_NAME = re.compile(r"[^\w.\[\]=+-]")
_LONGEST_NAME = 100
_SPELLINGS = pytest.StashKey[dict[str, set[str]]]()  # of goldens' paths, by their folded case


def default_golden(request: pytest.FixtureRequest, ending: str) -> Path:
    stem = _stem(request.node)
    check_letter_case(request.session, stem)
    # Some versions of xdist end a test's id in its group, and a stored golden may be named so.
    by_id = stem.with_name(_file_name(request.node.nodeid.partition("::")[2]) + ending)
    return by_id if by_id.exists() else stem.with_name(stem.name + ending)


def _stem(test: pytest.Item) -> Path:
    """The path of a test's default goldens, without their endings."""
    name = test.nodeid.partition("::")[2]
    if test.name in name:
        name = name[: name.rindex(test.name)] + test.name
    return test.path.parent / "goldens" / test.path.stem / _file_name(name)


def check_letter_case(session: pytest.Session, path: Path) -> None:
    """Fail the test if another golden would be the same file on macOS and Windows."""
    __tracebackhide__ = True
    if _SPELLINGS not in session.stash:
        session.stash[_SPELLINGS] = {}
        for test in session.items:
            if "spirv_golden" in getattr(test, "fixturenames", ()):
                _spellings(session, _stem(test))
    if len(spellings := _spellings(session, path)) > 1:
        names = " and ".join(sorted(spellings))
        pytest.fail(f"The goldens {names} differ only in letter case. Rename one.", pytrace=False)


def _spellings(session: pytest.Session, path: Path) -> set[str]:
    """Record a path, and return all those so far that differ from it at most in case."""
    spellings = session.stash[_SPELLINGS].setdefault(str(path).casefold(), set())
    spellings.add(str(path))
    return spellings


def _file_name(test: str) -> str:
    """Turn a test's name into a file name. A checksum keeps altered names apart."""
    test = test.replace("::", ".")
    name = _NOT_IN_A_FILE_NAME.sub("_", test)[:_LONGEST_NAME]
    return name if name == test else f"{name}-{crc32(test.encode(errors='surrogatepass')):08x}"
