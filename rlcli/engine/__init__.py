"""Eager, native CPU and CUDA graph execution of a step."""
