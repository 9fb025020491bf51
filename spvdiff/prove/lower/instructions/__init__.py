"""The handlers that lower each family of instructions. `dispatch` chooses among them."""
