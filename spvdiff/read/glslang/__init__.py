"""glslang's listings, as `glslang -H` prints them."""
