"""Metrics, significance and human evaluation."""
