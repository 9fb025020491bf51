#!/bin/sh
# Rebuilds each edit's old and new module, plain and optimised. Needs glslang and spirv-opt.
set -eu
cd "$(dirname "$0")"
for source in */*.frag */*.comp; do
    name=${source%.*}
    glslang -V --quiet "$source" -o "$name.spv"
    spirv-opt -O --strip-debug "$name.spv" -o "$name.opt.spv"
done
