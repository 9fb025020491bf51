"""One module as the application sees it: its resources, inputs and outputs, and their uses."""
