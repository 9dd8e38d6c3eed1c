// classify_in_c MODEL TEXT: prints the text's likeliest labels.
#include <paddle_lite/c_api.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: classify_in_c MODEL TEXT\n", stderr);
    return 1;
  }
  const PaddleLiteInput text = {.type = PADDLE_LITE_TEXT, .values = argv + 2, .value_count = 1};
  PaddleLiteModel* model = paddle_lite_load_model(argv[1]);
  PaddleLitePredictor* predictor = model ? paddle_lite_new_predictor(model, NULL, 3, 1) : NULL;
  const PaddleLiteOutput* output = predictor ? paddle_lite_predict(predictor, &text, 1) : NULL;
  if (!output) fprintf(stderr, "%s\n", paddle_lite_error());
  for (size_t i = 0; output && i < output->label_count; ++i) {
    printf("%s %g\n", output->labels[i].name, output->labels[i].probability);
  }
  paddle_lite_free_predictor(predictor);
  paddle_lite_free_model(model);
  return output ? 0 : 1;
}
