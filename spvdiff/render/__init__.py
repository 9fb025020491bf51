"""Results as text, in the formats that `formats` lists. Nothing here decides what changed."""
