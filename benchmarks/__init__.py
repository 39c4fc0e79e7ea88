"""Speed and memory, measured through the real command lines on Linux: ``python -m benchmarks --help``."""
