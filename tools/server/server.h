#pragma once

#include "tools/server/options.h"

namespace paddle_lite::server {

// Serves the model over HTTP until SIGTERM or SIGINT, and then until the running requests have
// been answered. SIGHUP loads the model again.
//
//   Connection -> Router -> a route's handler | Engine -> RowBatcher or TextBatcher -> Reply
//         on the calling thread               |          on the engine's thread
void Serve(const ServerOptions& options);

}  // namespace paddle_lite::server
