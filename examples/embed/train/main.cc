// Trains on data in memory, goes on with that model batch by batch, and predicts.
#include <paddle_lite/paddle_lite.h>

#include <iostream>

constexpr const char* kConfig = R"(
model {
  layer { name: "text" type: "data" data { text {} } }
  layer { name: "topic" type: "data" data { label {} } }
  layer { name: "meaning" type: "lookup" input: "text" size: 16 lookup { pool: MEAN init_std: 0.1 } }
  layer { name: "logits" type: "fc" input: "meaning" }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "topic"] }
}
optimizer { type: "adam" learning_rate: 0.05 }
num_passes: 30
)";

int main() {
  const std::vector<std::string> texts = {"I lost my card", "my card was stolen",
                                          "what is the exchange rate", "the rate for euros"};
  const std::vector<std::string> topics = {"cards", "cards", "rates", "rates"};
  const auto config = paddle_lite::Config::Parse(kConfig);
  const auto first = Train(config, {.train_samples = {{"text", texts}, {"topic", topics}}}).model;

  paddle_lite::Trainer trainer(first, {.steps_in_pass = 1});
  while (!trainer.is_over()) {
    trainer.Step({{"text", {"stolen euros", "lost rate"}}, {"topic", {"cards", "rates"}}});
  }

  paddle_lite::Predictor predictor(trainer.Snapshot());
  std::cout << predictor.Predict("someone has stolen my euros").labels[0].name << '\n';
}
