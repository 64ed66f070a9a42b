"""Text encoders from a folder, and from a stand-in for the hub on loopback."""

import hashlib
import http.server
import json
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from priorrec.data.text import embed_texts
from priorrec.errors import InputError

library = pytest.importorskip("sentence_transformers")
TEXTS = np.array(["pot", "", "pot lid"], dtype=object)


def save_static_encoder(folder, pot):
    """Each text's vector is the mean of its words'."""
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({"?": 0, "pot": 1, "lid": 2}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    table = StaticEmbedding(words, np.float32([[0, 0], [pot, 0], [0, 2]]))
    library.SentenceTransformer(modules=[table], device="cpu").save(folder, create_model_card=False)


def expected(pot):
    return [[pot, 0], [0, 0], [pot / 2, 1]]


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves the folder `encoder` as the model `shop/encoder`."""

    trouble = None

    def do_GET(self):
        if self.trouble == "slow":
            time.sleep(0.5)
            return
        commit = hashlib.sha1(Path("encoder/model.safetensors").read_bytes()).hexdigest()
        file = Path("encoder", self.path.split("/", 5)[-1])
        content = file.read_bytes() if file.is_file() else b""
        if self.path.startswith("/api/"):
            content = json.dumps({"id": "shop/encoder", "sha": commit}).encode()
        error = "RepoNotFound" if "/shop/encoder" not in self.path else "" if content else "EntryNotFound"
        self.send_response(503 if self.trouble else 404 if error else 200)
        if not self.trouble:
            self.send_header("X-Error-Code", error)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    from huggingface_hub import constants, hf_api

    save_static_encoder("encoder", 4)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path / "hub")}
        for name, value in (settings | {"HF_HUB_ETAG_TIMEOUT": 0.3}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        yield server
        server.shutdown()


def test_an_encoder_published_in_float16_does_not_compute_in_it(monkeypatch):
    from transformers import BertConfig, BertModel, BertTokenizer

    shape = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 4}
    BertModel(BertConfig(vocab_size=8, **shape)).half().save_pretrained("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "pot", "lid"]
    BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained("encoder")
    types, forward = set(), BertModel.forward
    monkeypatch.setattr(
        BertModel, "forward", lambda self, **given: types.add(str(self.dtype)) or forward(self, **given)
    )
    assert embed_texts(TEXTS, "encoder").shape == (3, 4)
    assert types in ({"torch.float32"}, {"torch.bfloat16"})


def test_embeddings_follow_the_contents_of_a_folder_and_are_cached(monkeypatch):
    for pot in (4, 8):
        save_static_encoder("encoder", pot)
        assert embed_texts(TEXTS, "encoder").tolist() == expected(pot)
    monkeypatch.delattr(library.SentenceTransformer, "encode")
    assert embed_texts(TEXTS, str(Path("encoder").rename("moved"))).tolist() == expected(8)


def test_no_writable_cache_is_needed(monkeypatch):
    save_static_encoder("encoder", 4)
    monkeypatch.setenv("PRIORREC_CACHE", "encoder/modules.json/cache")
    assert embed_texts(TEXTS, "encoder").tolist() == expected(4)


def test_embeddings_follow_the_hub_and_outlast_it(hub, monkeypatch):
    assert embed_texts(TEXTS, "shop/encoder").tolist() == expected(4)
    save_static_encoder("encoder", 8)
    assert embed_texts(TEXTS, "shop/encoder").tolist() == expected(8)
    monkeypatch.setattr(Hub, "trouble", "down")
    assert embed_texts(np.array(["lid"]), "shop/encoder").tolist() == [[0, 2]]


@pytest.mark.parametrize(
    ("name", "trouble", "message"),
    [
        ("shop/encoder", "down", "the hub is down, slow"),
        ("shop/encoder", "slow", "the hub is down, slow"),
        ("shop/other", None, "Check the name"),
        ("./no/such/folder", None, "There is no folder"),
        ("hub", None, "Cannot open the text encoder"),
    ],
)
def test_an_encoder_that_cannot_be_had_gets_one_line(hub, monkeypatch, capfd, name, trouble, message):
    Path("hub").mkdir()
    monkeypatch.setattr(Hub, "trouble", trouble)
    with pytest.raises(InputError, match=message) as refusal:
        embed_texts(TEXTS, name)
    assert "\n" not in str(refusal.value) + capfd.readouterr().err
