"""Lining up two versions of something: what `match` and `compare` both need."""
