"""A pretrained Hugging Face encoder, mean-pooled. Only this file needs ``dfgen[transformers]``."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError
from torch import Tensor, nn

from dfgen.classifier.network import Network
from dfgen.classifier.text import normalise
from dfgen.errors import InputError
from dfgen.progress import console

try:
    from tokenizers import Tokenizer
    from transformers import AutoConfig, AutoModel, AutoTokenizer
    from transformers.utils import logging
except ImportError:
    raise InputError("A classifier with a pretrained encoder needs: pip install 'dfgen[transformers]'") from None

# Naming the attention keeps a model's config from naming a kernel to download and run.
NO_FOREIGN_CODE: dict[str, Any] = {"trust_remote_code": False, "attn_implementation": "eager"}


class Encoder(Network):
    learning_rate = 3e-5
    chunk = 500

    def __init__(self, classes: int, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
        super().__init__()
        self.blueprint = {"classes": classes, "config": config, "tokenizer": tokenizer}
        self.tokenizer = Tokenizer.from_str(json.dumps(tokenizer))
        with _quiet():
            self.body = AutoModel.from_config(AutoConfig.for_model(**config), dtype="float32", **NO_FOREIGN_CODE)
        self.output = nn.Linear(self.body.config.hidden_size, classes)

    @classmethod
    def pretrained(cls, name: str, classes: int, max_length: int) -> Self:
        source = str(Path(name).expanduser())
        try:
            with _quiet():
                body = AutoModel.from_pretrained(source, use_safetensors=True, **NO_FOREIGN_CODE)
                tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"classifier.encoder={name}: cannot load it as a safetensors model. {cause}") from None
        if body.config.is_encoder_decoder:
            raise InputError(f"classifier.encoder={name} has a decoder too. Choose an encoder, such as BERT")
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"classifier.encoder={name} has no tokenizer.json or vocabulary file")
        positions = getattr(body.config, "max_position_embeddings", max_length + 2) - 2  # RoBERTa keeps two to itself
        backend = tokenizer.backend_tokenizer
        backend.no_padding()
        backend.enable_truncation(min(max_length, positions))
        config = json.loads(body.config.to_json_string(use_diff=False)) | {"_name_or_path": ""}
        network = cls(classes, config, json.loads(backend.to_str()))
        network.body.load_state_dict(body.state_dict())
        return network

    def encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids or [0] for encoding in self.tokenizer.encode_batch([normalise(text) for text in texts])]

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.body(input_ids=ids, attention_mask=mask.long()).last_hidden_state  # [B, T, H]
        return self.output((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


@contextmanager
def _quiet() -> Iterator[None]:
    """Without the library's report of the pretraining heads that it leaves out; its bars only on a terminal."""
    verbosity, hide_bars = logging.get_verbosity(), logging.is_progress_bar_enabled() and not console.is_terminal
    if hide_bars:
        logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if hide_bars:
            logging.enable_progress_bar()
