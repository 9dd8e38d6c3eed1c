// The README.md of an exported folder.

#include <fmt/ranges.h>

#include <set>

#include "base/escape.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/pretrained/folder_files.h"
#include "paddle_lite/pretrained/lora_adapter.h"
#include "paddle_lite/pretrained/model_folder.h"

namespace paddle_lite {
namespace {

// Users' text appears only as such a literal, which can end neither its line nor the code block.
std::string PythonString(std::string_view text) {
  std::string literal;
  for (const char c : EscapeControls(JsonString(text)))
    literal += c == '`' || c == '<' ? fmt::format("\\x{:02x}", static_cast<uint8_t>(c))
                                    : std::string(1, c);
  return literal;
}

class ModelCardWriter {
 public:
  ModelCardWriter(const ExportedModel& model, const FolderFiles& files)
      : model_(model),
        subwords_(model.path.data().subwords()),
        is_adapter_(files.settings.contains(kAdapterSettingsFile)),
        head_file_(is_adapter_ ? kHeadSettingsFile : kConfigFile),
        head_(files.settings.contains(head_file_) ? files.settings.at(head_file_)
                                                  : Json::object()) {}

  ModelCard Write(const std::string& name) {
    Line("folder = " + PythonString(name));
    if (model_.kind == Kind::kSentenceModules) {
      UseSentenceTransformers();
    } else if (IsTimmConfig(head_)) {
      UseTimm();
    } else if (model_.reads_images()) {
      UseImageModel();
    } else if (model_.kind == Kind::kLanguageModel) {
      UseLanguageModel();
    } else {
      UseTextEncoder();
    }
    if (!from_transformers_.empty())
      imports_.insert(
          fmt::format("from transformers import {}", fmt::join(from_transformers_, ", ")));
    const std::string python =
        fmt::format("{}\n\n{}print(result)\n", fmt::join(imports_, "\n"), lines_);
    return {python,
            fmt::format("---\nlibrary_name: {}\n---\n\n# {} exported by paddle_lite\n\n{}\n\n"
                        "```python\n{}```\n\n{}\n",
                        is_adapter_ ? "peft" : library_, is_adapter_ ? "A LoRA adapter" : "A model",
                        summary_, python, is_adapter_ ? kAboutAdapters : kAboutFolders)};
  }

 private:
  using Kind = ExportedModel::Kind;

  static constexpr const char* kAboutFolders = "paddle_lite takes this folder as `--model`.";
  static constexpr const char* kAboutAdapters =
      "`base_model_name_or_path` in adapter_config.json names the base model. A base that is not "
      "on the hub is looked for in\nthe working folder. paddle_lite takes this folder as "
      "`--model`, or as `--adapter` beside the base.";

  void Line(const std::string& line) { (lines_ += line) += '\n'; }

  bool ReadsPairs() const {
    // Any published encoder takes a pair, but of those only a reranker expects one.
    return subwords_.has_pair_column() &&
           (model_.is_fine_tuned() || model_.output->type().width() == 1);
  }

  void DefineText() {
    Line("text = \"the cat sat on the mat\"");
    if (ReadsPairs()) Line("text_pair = \"a dog\"");
    if (model_.kind == Kind::kSentenceModules) return;
    Line(fmt::format(
        "prepared = {}{}",
        subwords_.prefix().empty() ? "text" : "(" + PythonString(subwords_.prefix()) + " + text)",
        subwords_.lower_case() ? ".lower()" : ""));
  }

  void DefineImage() {
    imports_.insert("from PIL import Image");
    Line(R"(image = Image.open("picture.png").convert("RGB"))");
  }

  void ReadHeadFile() {
    imports_.insert({"import json", "from pathlib import Path"});
    Line(fmt::format("head = json.loads(Path(folder, \"{}\").read_bytes())", head_file_));
  }

  // Turns `scores` into what `predict` gives: probabilities, or a regressor's values.
  void NameScores(const std::string& labels) {
    const Json problem = head_.value("problem_type", Json());
    const bool is_binary =
        problem == "multi_label_classification" || model_.output->type().width() == 1;
    ReadHeadFile();
    Line("labels = " + labels);
    if (problem != "regression")
      Line(is_binary ? "scores = scores.sigmoid()" : "scores = scores.softmax(-1)");
    Line("result = dict(zip(labels, scores.tolist()))");
    if (HasThreshold()) Decide("scores[1]");
  }

  bool HasThreshold() const { return head_.value(kThresholdKey, Json()).is_number(); }

  void Decide(const std::string& second_probability) {
    Line(
        "# The answer follows the model's decision threshold, and need not be the likelier label.");
    Line(fmt::format("answer = labels[int({} > {})]", second_probability,
                     head_.at(kThresholdKey).dump()));
    Line("print(answer)");
  }

  void LoadInTransformers(const std::string& model_class) {
    from_transformers_.insert(model_class);
    if (!is_adapter_) return Line(fmt::format("model = {}.from_pretrained(folder)", model_class));
    imports_.insert("from peft import PeftConfig, PeftModel");
    if (!head_.empty()) ReadHeadFile();
    Line("base = PeftConfig.from_pretrained(folder).base_model_name_or_path");
    if (head_.empty()) {
      Line(fmt::format("model = {}.from_pretrained(base, dtype=\"float32\")", model_class));
    } else {
      from_transformers_.insert("AutoConfig");
      Line("config = AutoConfig.from_pretrained(base)");
      Line(
          R"(config.update(head | {"id2label": {int(i): name for i, name in head["id2label"].items()}}))");
      Line(
          fmt::format("model = {}.from_pretrained(base, config=config, dtype=\"float32\", "
                      "ignore_mismatched_sizes=True)",
                      model_class));
    }
    Line("model = PeftModel.from_pretrained(model, folder).merge_and_unload()");
  }

  void LoadTokenizer() {
    from_transformers_.insert("AutoTokenizer");
    Line("tokenizer = AutoTokenizer.from_pretrained(folder)");
  }

  void UseSentenceTransformers() {
    library_ = "sentence-transformers";
    imports_.insert("from sentence_transformers import SentenceTransformer");
    if (model_.ends_in_module_head())
      Line("# Not pipeline(\"text-classification\"), which cannot run this model's head.");
    Line("model = SentenceTransformer(folder)");
    DefineText();
    if (model_.ends_in_module_head()) {
      summary_ =
          "This model's head reads pooled tokens, which no head of transformers does, so "
          "sentence-transformers runs it.\n`pipeline(\"text-classification\")` and "
          "`AutoModelForSequenceClassification` are the wrong calls: they would\nanswer from a "
          "random head.";
      if (!is_adapter_)
        summary_ +=
            " The empty `classifier` and `score` tensors make them fail instead, and the right "
            "call\nreports those tensors as unexpected.";
      Line(fmt::format("scores = model.encode([{}], convert_to_tensor=True)[0]",
                       ReadsPairs() ? "(text, text_pair)" : "text"));
      return NameScores(R"([head["id2label"][str(i)] for i in range(len(scores))])");
    }
    summary_ = "It embeds texts. Queries and documents each get their own prompt, if there is one.";
    Line(R"(documents = ["a cat", "the dog is not on the mat"])");
    Line("result = model.similarity(model.encode_query(text), model.encode_document(documents))");
  }

  void UseTimm() {
    library_ = "timm";
    imports_.insert("import timm");
    Line(R"(model = timm.create_model("local-dir:" + folder, pretrained=True).eval())");
    Line("transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))");
    DefineImage();
    const bool has_head = model_.kind != Kind::kFeatures;
    summary_ = has_head ? "It scores images." : "It embeds images.";
    Line(fmt::format("{} = model(transform(image)[None])[0]", has_head ? "scores" : "result"));
    if (has_head) NameScores(R"(head.get("label_names", range(len(scores))))");
  }

  void UseImageModel() {
    const bool has_head = model_.kind != Kind::kFeatures;
    summary_ = has_head ? "It scores images." : "It embeds images.";
    LoadInTransformers(has_head ? "AutoModelForImageClassification" : "AutoModel");
    from_transformers_.insert("AutoImageProcessor");
    Line(R"(processor = AutoImageProcessor.from_pretrained(folder, backend="pil"))");
    DefineImage();
    // An adapter's base has the positions of its own image size. DINOv2 interpolates them unasked.
    const bool interpolates = is_adapter_ && model_.architecture().base_class() == "ViTModel";
    Line(fmt::format("output = model(**processor(image, return_tensors=\"pt\"){})",
                     interpolates ? ", interpolate_pos_encoding=True" : ""));
    if (!has_head) {
      return Line(model_.has_position_grid() ? "result = output.last_hidden_state[0, 0]"
                                             : "result = output.pooler_output.flatten()");
    }
    Line("scores = output.logits[0]");
    NameScores("[model.config.id2label[i] for i in range(len(scores))]");
  }

  void UseLanguageModel() {
    const bool chats =
        model_.is_fine_tuned() ? subwords_.chat() : !subwords_.chat_format().is_unknown();
    const bool has_template = chats && subwords_.has_chat_format();
    summary_ = has_template ? "It answers in a chat." : "It continues a text.";
    LoadInTransformers("AutoModelForCausalLM");
    if (is_adapter_) {
      from_transformers_.insert("GenerationConfig");
      Line("model.generation_config = GenerationConfig.from_pretrained(folder)");
    }
    LoadTokenizer();
    DefineText();
    if (has_template) Line(R"(chat = [{"role": "user", "content": prepared}])");
    Line(has_template ? "inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, "
                        "return_dict=True, return_tensors=\"pt\")"
                      : R"(inputs = tokenizer(prepared, return_tensors="pt"))");
    Line("ids = model.generate(**inputs, max_new_tokens=64)[0, inputs.input_ids.shape[1] :]");
    Line("result = tokenizer.decode(ids, skip_special_tokens=True)");
  }

  void UsePipeline(const std::string& task, const std::string& model_class,
                   const std::string& arguments) {
    if (is_adapter_) LoadInTransformers(model_class);
    from_transformers_.insert("pipeline");
    Line(fmt::format("classifier = pipeline(\"{}\", {})", task,
                     is_adapter_ ? "model, tokenizer=folder" : "folder"));
    DefineText();
    Line(fmt::format("result = classifier({})", arguments));
  }

  void UseTextEncoder() {
    if (model_.kind == Kind::kFeatures) {
      summary_ = "It is a text encoder without a head.";
      LoadInTransformers("AutoModel");
      LoadTokenizer();
      DefineText();
      Line(R"(output = model(**tokenizer(prepared, truncation=True, return_tensors="pt")))");
      return Line(model_.output->type().sequence ? "result = output.last_hidden_state[0]"
                                                 : "result = output.pooler_output[0]");
    }
    if (model_.output->type().sequence) {
      summary_ =
          "It tags words. The pipeline gives each word the likeliest tag of its first token.";
      return UsePipeline("token-classification", "AutoModelForTokenClassification",
                         R"(prepared, aggregation_strategy="first")");
    }
    summary_ = ReadsPairs() ? "It scores pairs of texts." : "It scores texts.";
    const std::string pair = fmt::format(R"({{"text": prepared, "text_pair": text_pair{}}})",
                                         subwords_.lower_case() ? ".lower()" : "");
    UsePipeline("text-classification", "AutoModelForSequenceClassification",
                (ReadsPairs() ? pair : "prepared") + ", top_k=None, truncation=True");
    if (!HasThreshold()) return;
    Line("labels = classifier.model.config.id2label");
    Decide(R"(next(x["score"] for x in result if x["label"] == labels[1]))");
  }

  const ExportedModel& model_;
  const SubwordsConfig& subwords_;
  const bool is_adapter_;
  const std::string head_file_;  // The file with the labels and the problem_type.
  const Json head_;
  std::string library_ = "transformers";
  std::string summary_;
  std::set<std::string> imports_;
  std::set<std::string> from_transformers_;
  std::string lines_;
};

}  // namespace

ModelCard MakeModelCard(const ExportedModel& model, const FolderFiles& files,
                        const std::string& name) {
  return ModelCardWriter(model, files).Write(name);
}

}  // namespace paddle_lite
