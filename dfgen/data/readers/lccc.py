"""LCCC-base (Wang et al. 2020): Chinese dialogues, fetched from the Hugging Face hub on first use."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from dfgen.data.pairs import Pair
from dfgen.data.readers.file import File
from dfgen.errors import InputError
from dfgen.progress import log

_FILES = [f"lccc_base_{split}.jsonl.gz" for split in ("train", "valid", "test")]
_TERMS = (
    "Fetching LCCC-base (Wang et al. 2020; 371 MB) from the Hugging Face dataset %s. Its licence is MIT, but its "
    "authors restrict the data to research. Cite their paper if you use it"
)


class Lccc:
    def __init__(
        self, path: str | Path | None = None, encoding: str = "utf-8", repository: str = "silver/lccc"
    ) -> None:
        self.copy = None if path is None else File(path, encoding)
        self.repository = repository

    def files(self) -> list[Path]:
        return self._corpus.files()

    def pairs(self, dropped: Counter[str]) -> Iterator[Pair]:
        return self._corpus.pairs(dropped)

    @cached_property
    def _corpus(self) -> File:
        return self.copy or File(self._fetch())

    def _fetch(self) -> Path:
        """A folder with the three files. Once they are in it, the network is left alone."""
        from huggingface_hub import cached_assets_path, hf_hub_download

        try:
            folder = cached_assets_path("dfgen", "datasets", self.repository)
            if missing := [name for name in _FILES if not (folder / name).exists()]:
                log.warning(_TERMS, self.repository)
            for name in missing:
                hf_hub_download(self.repository, name, repo_type="dataset", local_dir=folder)
        except Exception as error:  # the hub's client passes on the errors of its transports
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"could not fetch {self.repository} from the Hugging Face hub. Try again, or name a copy in "
                f"dataset.path ({cause})"
            ) from None
        return folder
