"""Damage our test files at random, read them, and diff what reads against the original.

Anything but a result or an InputError of one printable line is a finding, and so is a slow case.
Each is saved in the output folder, and the exit code is 1.

Example: python tools/fuzz.py listing --seconds 600
"""

import random
import re
import struct
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import click

import spvdiff
from spvdiff.base.options import Options
from spvdiff.read.document import read_document
from spvdiff.read.inputs import Input
from spvdiff.read.sniff import looks_like_spirv, out_of_reach
from spvdiff.spirv.grammar import load_grammar
from spvdiff.spirv.spelling import disassemble
from spvdiff.steps.follow import StepFilter, follow
from spvdiff.steps.runs import from_inputs

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
SLOW_SECONDS = 5.0  # of processor time, for one case
MUTATION_COUNTS = (1, 1, 1, 2, 3, 8)
WORDS = (0, 1, 2, 8, 16, 64, 0xFFFF, 0x10000, 0x7FFFFFFF, 0xFFFFFFFF, 0x07230203)
TOKENS = (
    *rb'" ; % = ! ( ) | , : \ { } * -1 0 08 1e999 0x1p+9999 4294967296 !0x00010038 !7'.split(),
    *b"%0 OpUnknown(9,2) OpNew OpFunctionEnd Bad d None case 9(x) /* // 0x07230203".split(),
    *rb"""``` R"( )" r#" "# \x \N{ \u ... (byte) ' [ ] */""".split(),
    *(b"", b"\n", b"\r", b"\0", b"\xff", b"\x1b[31m", "\u00b2".encode(), b"9" * 5000),
    b"\n<<<<<<< HEAD\n",
    b"\n; SPIR-V\n; Version: 9.9\n",
    b" ERROR, incorrect number of operands consumed.  At 7 instead of 9 instruction start was 5",
)

Mutation = Callable[[bytes, random.Random], bytes]


class Finding(NamedTuple):
    seed: bytes
    data: bytes
    what: str


def seeds(reader: str) -> list[bytes]:
    def files(*patterns: str) -> list[bytes]:
        return [path.read_bytes() for glob in patterns for path in sorted(TESTDATA.glob(glob))]

    binaries = files("forms/*.spv", "shaders/lit.spv")
    if reader == "binary":
        return binaries
    if reader == "assembly":
        return files("forms/*.spvasm", "shaders/lit.spvasm")
    if reader == "listing":
        return [text for one in files("forms/*.out") for text in (one, b"a.comp\n" + one + one)]
    container = b"FSH\x0b\x02u_tint\0" + binaries[0] + b"\0\x01name\n"
    if reader == "container":
        return [container, b"\x7fELF" + binaries[0] + container, binaries[0] + b"trailer"]
    if reader == "literals":
        (small,) = files("edits/sum/old.spv")  # since each byte takes up to ten characters
        modules = small, container.replace(binaries[0], small)
        return [text.encode() for data in modules for text in _spelled(data)]
    if reader == "log":
        old, new = (
            text.decode() for text in files("shaders/lit.spvasm", "shaders/lit-edited.spvasm")
        )
        steps = f"; IR before pass a\n{old}; IR before pass b\n{old}warning: b\n"
        return [f"{steps}; IR after last pass\n{new}".encode()]
    if reader == "quoted":
        return [text.encode() for text in _quoted(files("shaders/lit.spvasm")[0].decode())]
    return files("forms/*.h") + [text.encode() for text in _packaged(binaries[1])]


def _spelled(data: bytes) -> Iterator[str]:
    signed = struct.unpack(f"{len(data)}b", data)
    yield "byte[] code = {" + ", ".join(f"(byte) {byte}" for byte in signed) + "};\n"
    yield f"CODE = {data!r}\n"
    rows = (data[at : at + 16].hex(" ").split() for at in range(0, len(data), 16))
    yield "char code[] =\n" + "\n".join('  "\\x' + "\\x".join(row) + '"' for row in rows) + ";\n"
    if len(data) % 4 == 0:
        words = struct.unpack(f"<{len(data) // 4}I", data)
        yield "CODE = (\n" + "".join(f"    {word:#011_x},  # a word\n" for word in words) + ")\n"


def _quoted(assembly: str) -> Iterator[str]:
    yield f'TEST(A, B) {{\n  Check(R"x({assembly})x", R"(OpNop $1)");\n}}\n'
    yield f'const CODE: &str = r#"\n{assembly}"#;\n/* OpNop\nOpNop */\n'
    yield f"# A bug\n\n```spirv\n{assembly}```\n\nAnd:\n\n~~~\nOpStore %a %b\n~~~\n"


def _packaged(data: bytes) -> Iterator[str]:
    yield data.hex("\n", -32)
    yield "char code[] = {" + ", ".join(f"{byte:#04x}" for byte in data) + "};\nint other;\n"
    yield "".join(
        f"{at:08x}: {data[at : at + 16].hex(' ', 2)}  ....\n" for at in range(0, len(data), 16)
    )


def change_bytes(data: bytes, rng: random.Random) -> bytes:
    at, length = rng.randrange(len(data) + 1), rng.choice((1, 4, 40, len(data)))
    return data[:at] + rng.choice((b"", rng.randbytes(length % 8))) + data[at + length :]


def change_word(data: bytes, rng: random.Random) -> bytes:
    words = list(struct.unpack_from(f"<{len(data) // 4}I", data)) or [0]
    at = rng.randrange(len(words))
    other_opcode = words[at] & 0xFFFF0000 | rng.choice((rng.randrange(400), rng.randrange(6600)))
    flipped = words[at] ^ 1 << rng.randrange(32)
    words[at] = rng.choice((rng.choice(WORDS), rng.choice(words), other_opcode, flipped))
    return struct.pack(f"<{len(words)}I", *words)


def change_token(data: bytes, rng: random.Random) -> bytes:
    pieces = re.split(rb"([\s,]+)", data)
    at = rng.randrange(0, len(pieces), 2)
    token = rng.choice(rng.choice((TOKENS, pieces[::2], pieces[::2])))
    pieces[at] = rng.choice((token, token, pieces[at] + b" " + token, pieces[at] + token))
    return b"".join(pieces)


def change_number(data: bytes, rng: random.Random) -> bytes:
    pieces = re.split(rb"([0-9]+)", data)
    if len(pieces) > 1:
        pieces[rng.randrange(1, len(pieces), 2)] = rng.choice(pieces[1::2])
    return b"".join(pieces)


def move_line(data: bytes, rng: random.Random) -> bytes:
    lines = data.split(b"\n")
    at = rng.randrange(len(lines))
    line = lines[at] if rng.random() < 0.5 else lines.pop(at)
    if rng.random() < 0.7:
        lines.insert(rng.randrange(len(lines) + 1), line)
    return b"\n".join(lines)


def save_otherwise(data: bytes, rng: random.Random) -> bytes:
    return rng.choice((data.replace(b"\n", b"\r\n"), data.decode("latin-1").encode("utf-16")))


TEXT_MUTATIONS: list[Mutation] = [
    *[change_token, change_number, move_line] * 4,
    change_bytes,
    save_otherwise,
]
MUTATIONS: dict[str, list[Mutation]] = {
    "binary": [*[change_word] * 8, change_bytes],
    "assembly": TEXT_MUTATIONS,
    "listing": TEXT_MUTATIONS,
    "hex": TEXT_MUTATIONS,
    "container": [*[change_word] * 4, change_bytes],
    "literals": TEXT_MUTATIONS,
    "quoted": TEXT_MUTATIONS,
    "log": TEXT_MUTATIONS,
}


def check(seed: bytes, data: bytes) -> bool:
    """Whether the data reads. Raises for any outcome that is not documented."""
    grammar = load_grammar()
    looks_like_spirv(data)
    out_of_reach(data)
    if seed.startswith(b"; IR "):
        with suppress(spvdiff.InputError):
            follow(
                from_inputs([Input("fuzzed", data)], Options()),
                StepFilter(with_diffs=True),
                Options(),
            )
    try:
        document = read_document(data, "fuzzed", grammar)
    except spvdiff.InputError as error:
        assert error.place and "\n" not in str(error) and "\x1b" not in str(error), error
        return False
    for _, module, _ in document.parts:
        shown = disassemble(module, grammar, raw_id=False, indent=True, header=True)
        assert "\x1b" not in "".join(shown)
    for old, new in ((seed, data), (data, seed)):
        spvdiff.diff(old, new)
    return True


def cases(reader: str, random_seed: int) -> Iterator[bool | Finding]:
    """Without end: whether each damaged file read, or what went wrong."""
    originals = seeds(reader)
    for number in count():
        rng = random.Random(f"{reader} {random_seed} {number}")
        data = seed = rng.choice(originals)
        for mutate in rng.choices(MUTATIONS[reader], k=rng.choice(MUTATION_COUNTS)):
            data = mutate(data, rng)
        started = time.process_time()
        try:
            outcome: bool | Finding = check(seed, data)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}:{frame.lineno}"
            outcome = Finding(seed, data, f"{type(error).__name__} at {place}")
        yield (
            Finding(seed, data, "slow") if time.process_time() - started > SLOW_SECONDS else outcome
        )


@click.command(help=__doc__)
@click.argument("reader", type=click.Choice(list(MUTATIONS)))
@click.option("--seconds", default=60.0, show_default=True)
@click.option("--cases", "most", type=int, help="Stop after this many.")
@click.option("--seed", default=0, show_default=True)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(tempfile.gettempdir(), "spvdiff-fuzz"),
)
def main(reader: str, seconds: float, most: int | None, seed: int, output: Path) -> None:
    deadline = time.monotonic() + seconds
    tried = read = 0
    found: set[str] = set()
    for outcome in islice(cases(reader, seed), most):
        tried += 1
        read += outcome is True
        if isinstance(outcome, Finding) and outcome.what not in found:
            found.add(outcome.what)
            output.mkdir(parents=True, exist_ok=True)
            path = output / f"{reader}-{seed}-{tried}"
            path.with_suffix(".seed").write_bytes(outcome.seed)
            path.write_bytes(outcome.data)
            click.echo(f"{outcome.what}: {path}")
        if time.monotonic() > deadline:
            break
    click.echo(f"{reader}: {tried} cases, {read} read and diffed, {len(found)} findings")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
