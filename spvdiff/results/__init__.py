"""The results that every renderer reads. `spvdiff` exports the public ones."""
