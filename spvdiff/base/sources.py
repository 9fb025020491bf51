"""What is the source of a shader: GLSL, HLSL, Slang, WGSL, OpenCL C, and what they include."""

import posixpath
import re
from collections.abc import Iterator

# Patterns for the endings of names, as in `blur.frag`, `blur.frag.glsl` and `blur.slang`.
STAGE = "vert|tesc|tese|geom|frag|comp|task|mesh|rgen|rint|rahit|rchit|rmiss|rcall|vs|fs|gs|ps|cs"
LANGUAGE = "glsl|hlsl|slang|wgsl|cl"
OUTSIDE = ".../"  # before the name of a file that a compiler read from outside the tree

_OTHER_SOURCE = "glsli|glslh|glslf|glslv|hlsli|slangh|wesl|usf|ush|fx|fxh|vsh|fsh|gsh|csh|psh"
_ALSO_IN_OTHER_USE = "task|mesh|vs|fs|gs|ps|cs|cl|fx|csh"  # by C#, F#, PostScript, Lisp and more
_HEADER = r"h|hh|hpp|hxx|i|ih|inc|incl|inl|def|(?:glsl|hlsl|slang|shader)\w*"
_SHADER_CODE = (
    rb"(?m)^[ \t]*#[ \t]*version[ \t]+[0-9]|^[ \t]*\[(?:numthreads|shader)\(|"
    rb"^[ \t]*(?:void main[ \t]*\(|cbuffer\b|(?:__)?kernel[ \t]+(?:void|__attribute__))|"
    rb":[ \t]*(?:SV_[A-Za-z]|register[ \t]*\()"
)
_INCLUDE = rb'(?m)^[ \t]*(?:#[ \t]*include|__include|import)[ \t]*["<]([^">\n]+)[">]'


def may_be_source(path: str) -> bool:
    """Whether the name is one that a shader's source may have."""
    return _ends_in(path, f"{STAGE}|{LANGUAGE}|{_OTHER_SOURCE}")


def is_source(path: str, data: bytes) -> bool:
    """Whether a file is a shader's source by its name or, if that is ambiguous, by its text."""
    if _ends_in(path, _ALSO_IN_OTHER_USE):
        return re.search(_SHADER_CODE, data) is not None
    return may_be_source(path)


def may_be_included(path: str) -> bool:
    """Whether the name is one that shaders include, such as that of a header shared with C."""
    return _ends_in(path, _HEADER) or may_be_source(path)


def included_names(data: bytes) -> Iterator[str]:
    """The paths that a source includes, whatever conditions they are under."""
    for name in re.findall(_INCLUDE, data):
        yield name.decode(errors="surrogateescape").replace("\\", "/")


def may_include(name: str, path: str) -> bool:
    """Whether `#include "NAME"` leads to this path, from some folder that might be searched."""
    ending = re.sub(r"\A(?:\.\./|/)+", "", posixpath.normpath(name))
    return f"/{path}".endswith(f"/{ending}")


def _ends_in(path: str, endings: str) -> bool:
    return re.search(rf"(?i)\.(?:{endings})\Z", path) is not None
