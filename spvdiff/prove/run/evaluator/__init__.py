"""Running one program on a batch of inputs, with a lane for each invocation of each."""
