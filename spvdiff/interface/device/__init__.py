"""What a module needs of a Vulkan device: capabilities, extensions, features and limits."""
