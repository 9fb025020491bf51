"""SPIRV-Tools assembly."""
