"""The training loop, its optimizer and checkpoints, and the store."""
