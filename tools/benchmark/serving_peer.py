"""MiniLM in sentence-transformers behind FastAPI, as such servers are usually written."""

import sys
from typing import Any

import torch
import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from sentence_transformers import SentenceTransformer

# Requests run side by side on FastAPI's thread pool, which is faster than splitting each in two.
torch.set_num_threads(1)
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")


def embed(request: dict[str, str]) -> Any:
    vector = model.encode(request["input"]).tolist()
    return JSONResponse({"data": [{"index": 0, "embedding": vector}]})


app = FastAPI()
app.add_api_route("/v1/embeddings", embed, methods=["POST"])
app.add_api_route("/health", lambda: "ok")
uvicorn.run(app, port=int(sys.argv[1].removeprefix("--port=")), log_level="error")
