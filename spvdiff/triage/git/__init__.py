"""What `git diff` would compare, as two trees of the changed files."""
