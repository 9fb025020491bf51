"""Trees of files: finding, loading and accepting the files that changed."""
