"""The statement view: typed trees as text."""
