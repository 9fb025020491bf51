"""From a comparison to the public `Diff`: names, hunks, folds, highlights and places."""
