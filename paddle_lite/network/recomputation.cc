#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "paddle_lite/network/plan.h"

namespace paddle_lite {
namespace {

// The plan's time line (see plan.cc) has node i run forward at 1 + i and backward at 2 N - i. The
// new one has the same forward pass. Then each segment in turn, from the last, gets a time for each
// of its nodes to run forward again, followed by a time for each to run backward.
class RecomputationPlanner {
 public:
  RecomputationPlanner(const Graph& graph, const Plan& plan)
      : graph_(graph), plan_(plan), count_(static_cast<int>(plan.nodes.size())) {}

  void Fill(Recomputation& result) {
    FindReaders();
    ChooseSegments();
    ChooseReruns();
    for (int matrix = 0; matrix < std::ssize(plan_.matrices); ++matrix) {
      if (Writer(matrix) != kNoNode && IsKept(matrix)) result.kept.push_back(matrix);
      result.live_ranges.push_back(LiveRangeOf(matrix));
    }
    result.before_backward.resize(count_);
    int previous = -1;
    for (const int node : plan_.backward) {
      const Segment& segment = segment_of_[node];
      if (std::exchange(previous, segment.begin) == segment.begin) continue;
      for (int each = segment.begin; each < segment.end; ++each) {
        if (reruns_[each]) result.before_backward[node].push_back(each);
      }
    }
  }

 private:
  struct Segment {
    int begin = 0;
    int end = 0;
  };

  // The node whose Forward writes a matrix. Gradients and the batch have none.
  int Writer(int matrix) const {
    const int first = plan_.matrices[matrix].first;
    return first >= 1 && first <= count_ ? first - 1 : kNoNode;
  }
  bool IsKept(int matrix) const { return plan_.matrices[matrix].last > count_; }
  int LastReader(int matrix) const {
    return readers_[matrix].empty() ? Writer(matrix) : readers_[matrix].back();
  }
  int RerunTime(int node) const {
    const auto [begin, end] = segment_of_[node];
    return count_ + 1 + 2 * (count_ - end) + (node - begin);
  }
  int NewTime(int time) const {
    if (time <= count_) return time;
    if (time > 2 * count_) return 3 * count_ + 1;
    const int node = 2 * count_ - time;
    const int end = segment_of_[node].end;
    return RerunTime(end - 1) + (end - node);
  }

  void FindReaders() {
    for (const int node : plan_.forward) {
      for (const int input : graph_.node(node).inputs)
        readers_[plan_.nodes[plan_.nodes[input].storage].value].push_back(node);
    }
  }

  // Each cut lies within half a segment of its even place, where the fewest floats cross.
  void ChooseSegments() {
    std::vector<int64_t> crossing(count_ + 1, 0);  // By the node after the cut.
    for (int matrix = 0; matrix < std::ssize(plan_.matrices); ++matrix) {
      if (Writer(matrix) == kNoNode) continue;
      crossing[Writer(matrix) + 1] += plan_.matrices[matrix].buffer.cols;
      crossing[LastReader(matrix) + 1] -= plan_.matrices[matrix].buffer.cols;
    }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
    const int64_t length = std::ssize(plan_.forward);
    const int64_t segments = std::llround(std::sqrt(length));
    int begin = 0;
    const auto end_segment = [&](int end) {
      std::fill(segment_of_.begin() + begin, segment_of_.begin() + end, Segment{begin, end});
      begin = end;
    };
    for (int64_t cut = 1; cut < segments; ++cut) {
      const int64_t even = cut * length / segments;
      const auto cost = [&](int64_t at) {
        return std::pair(crossing[plan_.forward[at]], std::abs(at - even));
      };
      int64_t best = even;
      for (int64_t at = (2 * cut - 1) * length / (2 * segments) + 1;
           at <= (2 * cut + 1) * length / (2 * segments) && at < length; ++at) {
        if (cost(at) < cost(best)) best = at;
      }
      end_segment(plan_.forward[best]);
    }
    end_segment(count_);
  }

  // A loss adds to totals, and a running statistic that is shared may have changed in the meantime.
  std::vector<bool> FindRepeatableNodes() const {
    std::vector<int> users(graph_.parameters().size(), 0);
    for (const int node : plan_.forward) {
      for (const int parameter : graph_.node(node).parameters) ++users[parameter];
    }
    const auto may_change = [&](int parameter) {
      return graph_.parameters()[parameter].declared->statistic && users[parameter] > 1;
    };
    std::vector<bool> repeatable(count_, false);
    for (const int index : plan_.forward) {
      const Node& node = graph_.node(index);
      repeatable[index] = segment_of_[index].end < count_ && !node.is_loss() &&
                          std::ranges::none_of(node.parameters, may_change);
    }
    return repeatable;
  }

  // A node runs again if Backward, or a node that runs again, reads a matrix of its that was
  // dropped.
  void ChooseReruns() {
    const std::vector<bool> repeatable = FindRepeatableNodes();
    std::vector<std::vector<int>> dropped_by_node(count_);
    for (int matrix = 0; matrix < std::ssize(plan_.matrices); ++matrix) {
      const int writer = Writer(matrix);
      is_dropped_[matrix] = writer != kNoNode && repeatable[writer] &&
                            LastReader(matrix) < segment_of_[writer].end &&
                            plan_.matrices[matrix].last <= 2 * count_;
      if (is_dropped_[matrix]) dropped_by_node[writer].push_back(matrix);
    }
    const auto is_needed_again = [&](int matrix) {
      return IsKept(matrix) ||
             std::ranges::any_of(readers_[matrix], [&](int reader) { return reruns_[reader]; });
    };
    for (int node = count_ - 1; node >= 0; --node)
      reruns_[node] = std::ranges::any_of(dropped_by_node[node], is_needed_again);
  }

  LiveRange LiveRangeOf(int matrix) const {
    const int writer = Writer(matrix);
    const bool is_rewritten = writer != kNoNode && reruns_[writer];
    int last = NewTime(plan_.matrices[matrix].last);
    if (is_rewritten) last = std::max(last, RerunTime(writer));
    for (const int reader : readers_[matrix]) {
      if (reruns_[reader]) last = std::max(last, RerunTime(reader));
    }
    const int first = NewTime(plan_.matrices[matrix].first);
    if (!is_rewritten || !is_dropped_[matrix]) return {.first = first, .last = last};
    return {.first = first,
            .last = 1 + LastReader(matrix),
            .second_first = RerunTime(writer),
            .second_last = last};
  }

  const Graph& graph_;
  const Plan& plan_;
  int count_;
  // By matrix: the nodes whose Forward has it as an input, in order.
  std::vector<std::vector<int>> readers_ = std::vector<std::vector<int>>(plan_.matrices.size());
  std::vector<bool> is_dropped_ = std::vector<bool>(plan_.matrices.size(), false);
  std::vector<Segment> segment_of_ = std::vector<Segment>(count_);
  std::vector<bool> reruns_ = std::vector<bool>(count_, false);
};

}  // namespace

Recomputation PlanRecomputation(const Graph& graph, const Plan& plan) {
  const int64_t megabytes = graph.config().proto().recompute_above_mb();
  if (megabytes < 0) {
    graph.config().FailAt(
        "recompute_above_mb",
        fmt::format("recompute_above_mb should be at least 0, got {}", megabytes));
  }
  Recomputation result{.least_bytes = megabytes == 0 ? 0 : (megabytes << 20) + 1};
  RecomputationPlanner(graph, plan).Fill(result);
  return result;
}

}  // namespace paddle_lite
