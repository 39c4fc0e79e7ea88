"""A sentence classifier. It judges generated replies, and labels corpora."""

from dfgen.classifier.classifier import Classifier
from dfgen.classifier.sources import obtain_classifier, open_classifier

__all__ = ["Classifier", "obtain_classifier", "open_classifier"]
