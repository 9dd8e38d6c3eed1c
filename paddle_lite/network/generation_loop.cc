#include "paddle_lite/network/generation_loop.h"

#include <algorithm>
#include <cmath>

#include "paddle_lite/network/generation_defaults.h"
#include "paddle_lite/network/plan.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/text/grammar/grammar.h"
#include "paddle_lite/types/request.h"

namespace paddle_lite {
namespace {

// The context window of a network that has a KV cache, if nothing else limits it.
constexpr int64_t kDefaultContext = 1024;

void CheckEnds(const Node& from, const Node& feed) {
  RequireOption(
      feed.is_data() && feed.type().sequence && feed.type().ids && feed.type().shape.empty(),
      "feed", "expected a data layer with one id for each step, but {} gives {}", feed.place,
      ToString(feed.type()));
  const DataLayerConfig& data = feed.config->data();
  const bool has_subwords = data.has_subwords() && !data.subwords().has_token_types_of();
  RequireOption(
      data.has_tokens() || has_subwords || !ReadsColumns(*feed.config), "feed",
      "the ids of {} cannot be turned back into text; give it a `tokens` or `subwords` block",
      feed.place);
  RequireOption(from.traits.samples_ids && from.type().sequence && from.type().shape.empty(),
                "from",
                "expected a sampling_id layer that draws one id for each step, but {} gives {}",
                from.place, ToString(from.type()));
  RequireOption(from.type().ids->count == feed.type().ids->count, "from",
                "{} draws from {} ids, but {} has {}", from.place, from.type().ids->count,
                feed.place, feed.type().ids->count);
}

// Checks that the layers between `feed` and `from` are causal, and combines their limits.
ReceptiveField CombinedReceptiveField(const Graph& graph, const GenerationLoop& loop) {
  const Plan plan(graph, {{loop.from}});
  ReceptiveField all;
  for (int index = 0; index < std::ssize(plan.nodes); ++index) {
    if (!plan.nodes[index].needed) continue;
    const Node& node = graph.node(index);
    const ReceptiveField& field = node.spec.receptive_field;
    RequireOption(!node.is_data() || index == loop.feed, "from",
                  "generation feeds only \"{}\", but \"{}\" also needs {}",
                  graph.node(loop.feed).name(), graph.node(loop.from).name(), node.place);
    RequireOption(!field.later_steps, "from",
                  "{} reads later steps, which generation does not have yet; it should be causal, "
                  "and go in one direction",
                  node.place);
    all.kv_page_floats += field.kv_page_floats;
    if (field.max_steps > 0 && (all.max_steps == 0 || field.max_steps < all.max_steps))
      all.max_steps = field.max_steps;
  }
  return all;
}

}  // namespace

GenerationLoop CloseLoop(const Graph& graph) {
  const GenerationConfig& config = graph.config().proto().model().generation();
  RequireOption(config.has_from() && config.has_feed(), "",
                "expected the layer that samples ids and the data layer that they are fed into, "
                "such as `generation {{ from: \"next\" feed: \"tokens\" }}`");
  GenerationLoop loop{graph.Find(config.from(), "from"), graph.Find(config.feed(), "feed")};
  const Node& feed = graph.node(loop.feed);
  CheckEnds(graph.node(loop.from), feed);
  const ReceptiveField field = CombinedReceptiveField(graph, loop);
  // The longest sample in training, or 0 if there was no limit.
  const DataLayerConfig& data = feed.config->data();
  const int64_t window = data.has_tokens() ? data.tokens().window() : data.subwords().max_length();

  if (config.has_context()) {
    loop.context = PositiveOption("context", config.context());
    RequireOption(field.max_steps == 0 || loop.context <= field.max_steps, "context",
                  "context should be at most {}, the max_length of the positions, got {}",
                  field.max_steps, loop.context);
  } else if (field.max_steps > 0) {
    // Positions past the training window were never trained.
    loop.context = window > 0 ? std::min(window, field.max_steps) : field.max_steps;
  } else if (field.kv_page_floats > 0) {
    loop.context = window > 0 ? window : kDefaultContext;
  }

  loop.stops_at_context = config.stop_at_context() && loop.context > 0;

  try {
    GenerationDefaults(config, graph.node(loop.from).config->sampling_id());
    // A schema that cannot be enforced is refused before any training.
    if (config.has_json_schema() && config.json_schema() != "false") {
      ForOption("json_schema", [&] {
        grammar::GrammarBuilder().JsonSchema(config.json_schema(), /*closes_objects=*/true);
      });
    }
  } catch (const RequestError& error) {
    throw OptionError(error.option(), error.what());
  }

  for (const TokenBias& rule : config.token_bias()) {
    RequireOption(!rule.id().empty() && rule.bias() < INFINITY, "token_bias",
                  "expected an id, and a bias below infinity");
    for (const int32_t id : rule.id())
      RequireOption(feed.type().ids->Contains(id), "token_bias", "{}",
                    feed.type().ids->DescribeOutside(id));
  }

  if (!config.end_id().empty()) {
    for (const int32_t id : config.end_id()) {
      RequireOption(feed.type().ids->Contains(id), "end_id", "{}",
                    feed.type().ids->DescribeOutside(id));
      loop.end_ids.push_back(id);
    }
  } else if (const PromptEncoder* prompts = feed.encoder->traits().prompts) {
    if (const std::optional<int32_t> id = prompts->FindEndId()) loop.end_ids = {*id};
  }
  return loop;
}

}  // namespace paddle_lite
