"""Results as text, one file a format. Nothing here decides what changed."""
