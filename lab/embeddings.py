"""OpenAI's embeddings route over MiniLM, on loopback. It runs in the tools environment: PORT MODEL_FOLDER."""

import sys
from array import array
from base64 import b64encode
from pathlib import Path

import onnxruntime
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from tokenizers import Tokenizer


class MiniLM:
    def __init__(self, folder: Path) -> None:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # The other cores are for the racing writers.
        self._model = onnxruntime.InferenceSession(folder / "model.onnx", settings)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(256)
        self._tokenizer.no_padding()

    def embed(self, text: str) -> list[float]:
        tokens = self._tokenizer.encode(text)
        inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        mean = self._model.run(None, {name: [values] for name, values in inputs.items()})[0][0].mean(axis=0)
        return [float(value) for value in mean / (mean @ mean) ** 0.5]

    async def respond(self, request: Request) -> JSONResponse:
        body = await request.json()
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        packed = body.get("encoding_format") == "base64"
        data = [
            {"object": "embedding", "index": n, "embedding": b64encode(array("f", v)).decode() if packed else v}
            for n, v in enumerate(map(self.embed, texts))
        ]
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return JSONResponse({"object": "list", "model": body["model"], "data": data, "usage": usage})


if __name__ == "__main__":
    app = Starlette(routes=[Route("/v1/embeddings", MiniLM(Path(sys.argv[2])).respond, methods=["POST"])])
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
