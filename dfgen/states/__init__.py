"""Labelers: they give each reply its state, in training and when control is measured."""
