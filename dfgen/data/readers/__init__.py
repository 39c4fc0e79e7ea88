"""Corpora as people have them, read as pairs. A reader is one class here and one YAML file in ``conf/dataset``."""
