"""Eager, native CPU and CUDA graph execution of a step.

A native step goes through `trace` (with `guards`, `decompositions` and `lowering`), `fusion`, `buffers`,
`c_source` and `cache` (with `compiler`), and `native` runs it. `program` holds the types between them.
"""
