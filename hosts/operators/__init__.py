"""Running a custom-operator project: its tensors, its tiling, and then its kernel."""
