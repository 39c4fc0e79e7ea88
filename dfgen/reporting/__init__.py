"""Tables, plots, HTML and W&B."""
