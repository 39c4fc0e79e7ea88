"""What a model has learned about words: their neighbours, their maps, and the states that favour them."""

import difflib

import numpy as np
import torch
from torch import Tensor

from dfgen.data.vocabulary import SPECIALS
from dfgen.errors import InputError
from dfgen.models.dfgen import DFGen
from dfgen.responder import Responder


@torch.no_grad()
def state_terms(model: DFGen, states: Tensor) -> Tensor:
    """(V, len(states)) what equation 2 adds to each word's logit: γ times its usage score."""
    return model.gamma * model.head(model.usage(None)) @ model.head.basis(states).T


def level_numbers(responder: Responder) -> Tensor:
    """Each level or class, as the model takes it."""
    labeler = responder.labeler
    assert labeler
    return torch.tensor([float(labeler.number(s)) for s in labeler.levels], device=responder.device)


class Words:
    """The reply vocabulary. Lists and maps draw on ``common``: the words in at least ``min_count`` replies."""

    def __init__(self, responder: Responder, min_count: int) -> None:
        self.responder, self.vocabulary = responder, responder.reply_words
        ids = np.arange(len(SPECIALS), len(self.vocabulary))
        self.common = ids[np.asarray(self.vocabulary.counts)[ids] >= min_count]
        if len(self.common) < 3:
            raise InputError(f"Fewer than 3 words are in {min_count} training replies. Lower analyze.min_count")
        model = responder.model
        tables = {"usage": model.usage} if isinstance(model, DFGen) else {}
        self.spaces = {
            name: torch.nn.functional.normalize(table.weight.detach().float()).cpu().numpy()
            for name, table in {**tables, "semantic": model.reply_embedding}.items()
        }

    def find(self, word: str) -> int:
        key = "".join(self.responder.tokenizer(word))
        if (number := self.vocabulary.index.get(key, 0)) >= len(SPECIALS):
            return number
        close = difflib.get_close_matches(key, self.vocabulary.words[len(SPECIALS) :], 5, 0.5)
        hint = f". Close to it: {', '.join(close)}" if close else ""
        raise InputError(f"analyze.words: {word} is not a word of this model's replies{hint}")

    def examples(self) -> list[int]:
        """A few words, from common to rare."""
        real = [int(word) for word in self.common if self.vocabulary.words[word].isalpha()] or self.common.tolist()
        return list(dict.fromkeys(real[int(len(real) ** power) - 1] for power in (0.5, 0.65, 0.8)))

    def neighbours(self, word: int, space: str, count: int) -> list[tuple[int, float]]:
        """The nearest other words, with their cosines."""
        others = self.common[self.common != word]
        cosines = self.spaces[space][others] @ self.spaces[space][word]
        return [(int(others[place]), float(cosines[place])) for place in np.argsort(-cosines, stable=True)[:count]]

    def spread(self, count: int) -> list[int]:
        """Up to ``count`` words from all frequencies, the commonest first."""
        steps = np.geomspace(1, max(1, len(self.common) - count + 1), min(count, len(self.common))).astype(int)
        return self.common[steps - 1 + np.arange(len(steps))].tolist()

    def flatten(self, words: list[int], space: str, seed: int) -> np.ndarray:
        """(len(words), 2) by t-SNE."""
        from sklearn.manifold import TSNE  # slow to import

        tsne = TSNE(perplexity=min(30, (len(words) - 1) / 3), init="random", max_iter=600, random_state=seed)
        return tsne.fit_transform(self.spaces[space][words])

    def preferences(self) -> dict[str, np.ndarray]:
        """(V, levels) scores from each thing that ties words to states. -inf where a word has no tie."""
        model, evidence = self.responder.model, self.responder.evidence
        found = {}
        if isinstance(model, DFGen):
            found["usage head"] = state_terms(model, level_numbers(self.responder)).cpu().numpy()
        if isinstance(lexicon := getattr(model, "lexicon", None), Tensor):
            found["word lists"] = np.where(lexicon.T.cpu().numpy(), 0, -np.inf)
        if evidence is not None:
            found["search's word evidence"] = evidence - evidence.mean(1, keepdims=True)
        return found

    def favoured(self, scores: np.ndarray, count: int) -> list[list[str]]:
        """For each column of ``scores``, its best words."""
        best = (self.common[np.argsort(-column[self.common], stable=True)[:count]] for column in scores.T)
        return [self.vocabulary.decode(ids[np.isfinite(scores[ids, level])]) for level, ids in enumerate(best)]
