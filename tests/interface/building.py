"""Small modules for the interface tests, and what is said about two of them."""

import re

from spvdiff.base.options import Options
from spvdiff.compare.space import CommonSpace
from spvdiff.interface.changes import interface_changes
from spvdiff.pipeline import read
from spvdiff.read.inputs import load
from spvdiff.spirv.grammar import load_grammar
from tests.support import diff_text, module, run

TYPES = """%int = OpTypeInt 32 1
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%uvec3 = OpTypeVector %uint 3
%mat4 = OpTypeMatrix %vec4 4
%u0 = OpConstant %uint 0
%sampler = OpTypeSampler
%texture = OpTypeImage %float 2D 0 0 0 1 Unknown
%combined = OpTypeSampledImage %texture
"""
_ANNOTATIONS = ("OpName", "OpMemberName", "OpDecorate", "OpMemberDecorate", "OpGroup")


def shader(*pieces, body="", **parts):
    """A module with these declarations and annotations, given in any mix."""
    lines = [line.strip() for piece in pieces for line in piece.splitlines()]
    return module(
        body,
        annotations="\n".join(line for line in lines if line.startswith(_ANNOTATIONS)),
        declarations=TYPES + "\n".join(line for line in lines if not line.startswith(_ANNOTATIONS)),
        **parts,
    )


def variable(name, storage, type_, *decorations):
    return "\n".join(
        [
            f'OpName %{name} "{name}"',
            *(f"OpDecorate %{name} {decoration}" for decoration in decorations),
            f"%{name}_pointer = OpTypePointer {storage} %{type_}",
            f"%{name} = OpVariable %{name}_pointer {storage}",
        ]
    )


def bound(name, type_, binding, *decorations, storage="UniformConstant"):
    return variable(name, storage, type_, "DescriptorSet 0", f"Binding {binding}", *decorations)


def struct(name, *members):
    """Each member is `type name`, then optionally `offset`, then `; decoration`s."""
    lines, types = [f'OpName %{name} "{name}"'], []
    for index, member in enumerate(members):
        declaration, *decorations = member.split("; ")
        type_, member_name, *offset = declaration.split()
        types.append(f"%{type_}")
        lines.append(f'OpMemberName %{name} {index} "{member_name}"')
        decorations += [f"Offset {at}" for at in offset]
        lines += [f"OpMemberDecorate %{name} {index} {decoration}" for decoration in decorations]
    return "\n".join([*lines, f"%{name} = OpTypeStruct {' '.join(types)}"])


def buffer(*members, before="", storage="Uniform"):
    """A shader with one block, `ubo`."""
    block = struct("Block", *members) + "\nOpDecorate %Block Block"
    return shader(before, block, bound("ubo", "Block", 2, storage=storage))


def stripped(text):
    lines = text.splitlines()
    return "\n".join(line for line in lines if not line.startswith(("OpName", "OpMemberName")))


def parse(text):
    options = Options()
    return read(load(text.encode(), "test", options.max_size), options).parts[0].module


def unmatched(old, new, new_to_old=()):
    """The changes without the matcher: only these ids are paired."""
    space = CommonSpace(parse(old), parse(new), dict(new_to_old))
    return _without_consequences(interface_changes(space, load_grammar()))


def _without_consequences(changes):
    shown = (change for change in changes if not change.is_summed_up)
    return [f"{c.kind}: {re.sub(r'; [^()]*$', '', c.message)}" for c in shown]


def said(old, new):
    """What changed, as `kind: message`. Whether anything did must not depend on the matcher."""
    diff = diff_text(old, new)
    assert diff.verdict > "equivalent"
    assert (diff.verdict == "interface") == bool(diff.interface) == bool(unmatched(old, new))
    return _without_consequences(diff.interface)


def edited(text, old, new):
    """What is said when `old` is replaced by `new`."""
    assert old in text
    return said(text, text.replace(old, new))


def gate(folder, old, new, *flags):
    """Runs `--fail-on breaking` on two modules, each of them assembly or bytes."""
    for name, content in ("old", old), ("new", new):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return run("old", "new", "--fail-on=breaking", *flags, cwd=folder)


def heap_shader(members):
    """A shader that uses the first member of a buffer in slot 1 of a descriptor heap."""
    heap = """OpDecorate %heap BuiltIn ResourceHeapEXT
    %constant = OpTypeUntypedPointerKHR UniformConstant
    %storage = OpTypeUntypedPointerKHR StorageBuffer
    %heap = OpUntypedVariableKHR %constant UniformConstant
    %buffer = OpTypeBufferEXT StorageBuffer
    %buffers = OpTypeRuntimeArray %buffer
    OpDecorate %buffers ArrayStride 32"""
    body = """%descriptor = OpUntypedAccessChainKHR %constant %buffers %heap %u1
    %base = OpBufferPointerEXT %storage %descriptor
    %count = OpUntypedAccessChainKHR %storage %Stats %base %u0"""
    return shader(heap, struct("Stats", members), body=body)
