"""Compiling the sources of shaders with the compilers on the PATH, trusting none of their text."""

from collections.abc import Sequence

from spvdiff.base.options import Options
from spvdiff.base.sources import may_be_source
from spvdiff.read.inputs import Input


def with_sources_compiled(
    inputs: Sequence[Input], paths: Sequence[str | None], options: Options
) -> Sequence[Input]:
    """The inputs, with a binary in place of each source. A path is None if there is no file."""
    if not options.compile and not any(path and may_be_source(path) for path in paths):
        return inputs
    from spvdiff.compile.files import compile_files  # a stage that SPIR-V does without

    return compile_files(inputs, paths, options)
