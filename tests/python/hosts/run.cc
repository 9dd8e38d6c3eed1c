// Prints the answer to the request in argv[1], for the model in argv[2] if there is one.
#include <iostream>

#include "paddle_lite/paddle_lite.h"

int main(int argc, char** argv) {
  try {
    auto session =
        argc > 2 ? paddle_lite::Session(paddle_lite::Model::Load(argv[2])) : paddle_lite::Session();
    std::cout << session.Run(paddle_lite::Request::Parse(argv[1])).json << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
