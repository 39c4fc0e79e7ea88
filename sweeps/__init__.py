"""Sweeps, each one command."""
