"""Making `spvdiff git-driver` the diff driver of a repository's `.spv` files."""

from pathlib import Path

from spvdiff.triage.git.process import git

_SETTING, _COMMAND = "diff.spirv.command", "spvdiff git-driver"
_ATTRIBUTE = b"*.spv diff=spirv"


def install_driver() -> list[str]:
    """Add what is missing, and return a line about each of the two settings.

    The attribute goes in the clone's `info/attributes`. That overrides the `diff=lfs` in
    `.gitattributes`, and `git lfs track` does not rewrite it.
    """
    attributes = Path(git("rev-parse", "--git-path", "info/attributes").rstrip("\n"))
    command = git("config", _SETTING, may_fail=True).rstrip("\n")
    if not command:
        git("config", _SETTING, _COMMAND)
    text = attributes.read_bytes() if attributes.exists() else b""
    if _ATTRIBUTE not in text.splitlines():
        attributes.parent.mkdir(exist_ok=True)
        with attributes.open("ab") as file:
            if text and not text.endswith(b"\n"):
                file.write(b"\n")
            file.write(_ATTRIBUTE + b"\n")
    return [f"{_SETTING}: {command or _COMMAND}", f"{attributes.as_posix()}: {_ATTRIBUTE.decode()}"]
