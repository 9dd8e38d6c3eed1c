// The routes that use the model. Each makes a request of its command from the parameters, throwing
// if one is wrong, and returns the rest of its work.
#pragma once

#include "tools/server/client_request.h"
#include "tools/server/engine.h"

namespace paddle_lite::server {

// POST /COMMAND, whose parameters are the command's options.
Work CommandRoute(Parameters& parameters, ClientRequest request);
// The same for `generate`, whose texts are batched token by token.
Work GenerateRoute(Parameters& parameters, ClientRequest request);

// As in OpenAI's API.
Work EmbeddingsRoute(Parameters& parameters, ClientRequest request);
Work CompletionsRoute(Parameters& parameters, ClientRequest request);
Work ChatRoute(Parameters& parameters, ClientRequest request);
Work ResponsesRoute(Parameters& parameters, ClientRequest request);

// As in the APIs of Cohere and Jina.
Work CohereRerankRoute(Parameters& parameters, ClientRequest request);

// As in Hugging Face's Text Embeddings Inference (TEI). With `input` in place of TEI's `inputs`,
// the first is a CommandRoute.
Work EmbedRoute(Parameters& parameters, ClientRequest request);
Work RerankRoute(Parameters& parameters, ClientRequest request);
Work TokenizeRoute(Parameters& parameters, ClientRequest request);

// The work of /info, which tells the page which routes the model has, and which columns they read.
void SendInfo(ServedModel& model, const std::shared_ptr<Reply>& reply);

}  // namespace paddle_lite::server
