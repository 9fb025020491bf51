"""Looking for an input on which two programs differ, judging it, and making it a witness."""
