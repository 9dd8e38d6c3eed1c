// The routes that use the model. Each reads its parameters, throwing if one is wrong, and returns
// the rest of its work.
#pragma once

#include "tools/server/engine.h"
#include "tools/server/parameters.h"

namespace paddle_lite::server {

// As in OpenAI's API.
Work EmbeddingsRoute(Parameters& parameters);
Work CompletionsRoute(Parameters& parameters);
Work ChatRoute(Parameters& parameters);

// As in Hugging Face's Text Embeddings Inference (TEI).
Work RerankRoute(Parameters& parameters);
Work TokenizeRoute(Parameters& parameters);

Work PredictRoute(Parameters& parameters);
Work NearestRoute(Parameters& parameters);
// Tells the page which routes the model has, and which columns they read.
Work InfoRoute(Parameters& parameters);

}  // namespace paddle_lite::server
