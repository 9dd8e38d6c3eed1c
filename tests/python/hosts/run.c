// Prints the answer to the request in argv[1], for the model in argv[2] if there is one.
#include <stdio.h>

#include "paddle_lite/c_api.h"

int main(int argc, char** argv) {
  PaddleLiteModel* model = argc > 2 ? paddle_lite_load_model(argv[2]) : NULL;
  PaddleLiteSession* session = paddle_lite_new_session(model);
  const char* answer = paddle_lite_run(session, argv[1]);
  fprintf(answer ? stdout : stderr, "%s\n", answer ? answer : paddle_lite_error());
  paddle_lite_free_session(session);
  paddle_lite_free_model(model);
  return answer ? 0 : 1;
}
