// A host with its own glog, gflags and protobuf. It prints the layer types, trains and predicts.

#include <gflags/gflags.h>
#include <glog/logging.h>
#include <google/protobuf/wrappers.pb.h>
#include <paddle_lite/paddle_lite.h>

#include <iostream>

// paddle_trainer has flags of these names too.
DEFINE_string(config, "", "A text classifier.");
DEFINE_string(train_data, "", "Its data.");
DEFINE_bool(use_gpu, false, "Whether to ask for a GPU.");

int main(int argc, char** argv) try {
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  google::InitGoogleLogging(argv[0]);
  for (const std::string& type : paddle_lite::LayerTypes()) std::cout << type << '\n';

  google::protobuf::StringValue request;
  request.set_value("I lost my card");
  CHECK(request.ParseFromString(request.SerializeAsString()));
  const auto model = Train(paddle_lite::Config::Load(FLAGS_config),
                           {.train_data = FLAGS_train_data}, {.use_gpu = FLAGS_use_gpu})
                         .model;
  std::cout << paddle_lite::Predictor(model).Predict(request.value()).labels[0].name << '\n';
} catch (const paddle_lite::Error& error) {
  std::cout << error.what() << '\n';
}
