"""The optional embedding model, which turns a text into a vector. Texts that mean the same get close vectors."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from ..chat import Misconfigured

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

SETTING = "MEREHAVEN_EMBEDDING_MODEL"
_MOST_TOKENS = 256
_loading = Lock()


class Model:
    """A sentence-transformers model in ONNX form, run on one core."""

    def __init__(self, name: str) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        # Not at the top: these come with the `embeddings` extra.
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(_file(name, "tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(_file(name, "onnx/model.onnx"), options, ["CPUExecutionProvider"])

    def embed(self, text: str) -> "NDArray[float32]":
        """The mean of the vectors of a text's tokens, scaled to a length of 1."""
        import numpy

        tokens = self._tokenizer.encode(text.encode(errors="replace").decode())
        known = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {each.name: numpy.array([known[each.name]], dtype="int64") for each in self._session.get_inputs()}
        vector: NDArray[float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / numpy.linalg.norm(vector)


def model_name() -> str:
    return os.environ.get(SETTING, "").strip()


def check() -> None:
    """Load the model, if one is set. Raises Misconfigured, with the cause."""
    if name := model_name():
        with _loading:
            _model(name)


def similarities(query: str, texts: Sequence[str]) -> list[float]:
    """How close in meaning each text is to the query: 1 for the same, and about 0 for unrelated."""
    name = model_name()
    with _loading:  # Or threads that search at once would each load the model.
        vectors = [_library_vector(name, text) for text in texts]
    asked = _query_vector(name, query)
    return [float(asked @ each) for each in vectors]


@cache
def _library_vector(name: str, text: str) -> "NDArray[float32]":
    return _model(name).embed(text)


@lru_cache(maxsize=256)
def _query_vector(name: str, query: str) -> "NDArray[float32]":
    return _model(name).embed(query)


@cache
def _model(name: str) -> Model:
    try:
        model = Model(name)
        model.embed("A trial")
    except ImportError as error:
        raise Misconfigured(
            f"{SETTING} is set, but {error.name} is not installed. Install Merehaven with its “embeddings” extra."
        ) from None
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise Misconfigured(f"{SETTING} is “{name}”, which cannot be used. {cause}") from None
    return model


def _file(name: str, file: str) -> str:
    """The path of one of a model's files. One on the hub is downloaded the first time only."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / file).is_file():
            raise FileNotFoundError(f"That folder has no {file}.")
        return str(folder / file)
    if name.startswith(("/", ".", "~")):
        raise FileNotFoundError("There is no such folder.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(kept := try_to_load_from_cache(name, file), str):
        return kept
    try:
        return hf_hub_download(name, file)
    except Exception as error:
        cause = error.__cause__ or error
        raise OSError(f"It is not a folder, and its {file} could not be fetched from the hub: {cause}") from None
