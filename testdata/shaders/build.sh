#!/bin/sh
# Rebuilds the modules in this folder from their sources. Needs glslang, spirv-dis and spirv-as.
set -eu
cd "$(dirname "$0")"
for name in lit lit-edited; do
    glslang -V --quiet "$name.frag" -o "$name.spv"
    spirv-dis "$name.spv" -o "$name.spvasm"
done
glslang -V --quiet snap.frag -o snap.spv
# Three versions of one file, so each is compiled under the same name.
scratch=$(mktemp -d)
for source in lit.frag debug/commented.frag debug/cosine.frag; do
    cp "$source" "$scratch/lit.frag"
    target="debug/$(basename "$source" .frag)"
    for flag in g gVS; do
        (cd "$scratch" && glslang -V --quiet "-$flag" lit.frag -o out.spv && mv out.spv "$flag.spv")
    done
    cp "$scratch/g.spv" "$target.g.spv"
    # -gVS records the folder that it ran in.
    spirv-dis --raw-id "$scratch/gVS.spv" | sed "s|\"$scratch\"|\".\"|" |
        spirv-as --preserve-numeric-ids --target-env spv1.0 - -o "$target.gVS.spv"
done
rm -r "$scratch"
