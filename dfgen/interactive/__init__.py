"""Ways to talk to a model: a terminal conversation, a playground and a JSON API."""
