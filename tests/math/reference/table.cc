#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "math/id_range.h"
#include "tests/math/reference/kernels.h"

namespace paddle_lite::reference {
namespace {

struct Member {
  int64_t position;
  int64_t table_row;
};

std::vector<Member> MembersOf(const Bags& bags, int64_t bag) {
  const int64_t first = bags.offsets ? IntegerAt(bags.offsets, 0, bag) : bag;
  const int64_t end = bags.offsets ? IntegerAt(bags.offsets, 0, bag + 1) : bag + 1;
  std::vector<Member> members;
  for (int64_t row = first; row < end; ++row) {
    for (int64_t col = 0; col < bags.ids.cols(); ++col) {
      members.push_back(
          {row * bags.ids.cols() + col, IntegerAt(bags.ids, row, col) - bags.first_id});
    }
  }
  return members;
}

void DropPadding(const Bags& bags, std::vector<Member>& members) {
  std::erase_if(members, [&](Member member) { return member.table_row == bags.padding_row; });
}

double Pool(const op::Lookup& op, const std::vector<Member>& members, int64_t bag, int64_t col) {
  Vector values;
  values.reserve(members.size());
  for (const Member& member : members) values.push_back(At(op.table, member.table_row, col));
  if (op.bags.pooling == Pooling::kMax) {
    auto winner = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
    if (winner == values.end()) winner = std::ranges::max_element(values);
    op.winners.Row<int32_t>(bag)[col] =
        values.empty() ? kNoRow : static_cast<int32_t>(members[winner - values.begin()].position);
    return values.empty() ? 0 : *winner;
  }
  const double divisor = op.bags.pooling == Pooling::kMean ? static_cast<double>(values.size()) : 1;
  return SumOf(std::ssize(values), [&](int64_t i) { return values[i] / divisor; });
}

class ReferenceTable final : public op::TableKernels {
 public:
  void Run(const op::Lookup& op) override {
    const IdRange range{op.bags.first_id, static_cast<int32_t>(op.table.rows())};
    for (int64_t bag = 0; bag < op.y.rows(); ++bag) {
      std::vector<Member> members = MembersOf(op.bags, bag);
      for (const Member& member : members) {
        const int64_t id = member.table_row + range.first;
        if (!range.Contains(id)) throw Error(DescribeBadId(bag, id, range));
      }
      if (op.bags.pooling != Pooling::kNone) DropPadding(op.bags, members);
      PutEach(op.y.Rows(bag, 1), [&](int64_t, int64_t col) { return Pool(op, members, bag, col); });
    }
  }

  void Run(const op::LookupBackward& op) override {
    std::map<int64_t, Vector> sums;
    const int64_t before = op.mode == WriteMode::kAdd ? IntegerAt(op.dtable.count) : 0;
    for (int64_t place = 0; place < before; ++place) {
      sums[IntegerAt(op.dtable.rows, place)] = RowOf(op.dtable.values, place);
    }
    if (const int64_t needed = before + op.bags.ids.size(); needed > op.dtable.rows.rows()) {
      throw Error(op::DescribeLackOfRoom(needed, op.dtable.rows.rows()));
    }
    for (int64_t bag = 0; bag < op.dy.rows(); ++bag) {
      std::vector<Member> members = MembersOf(op.bags, bag);
      DropPadding(op.bags, members);
      const auto sharers = op.bags.pooling == Pooling::kMean ? members.size() : 1;
      for (const Member& member : members) {
        Vector& sum = sums.try_emplace(member.table_row, op.dy.cols()).first->second;
        for (int64_t col = 0; col < op.dy.cols(); ++col) {
          if (op.bags.pooling != Pooling::kMax ||
              IntegerAt(op.winners, bag, col) == member.position) {
            sum[col] += At(op.dy, bag, col) / static_cast<double>(sharers);
          }
        }
      }
    }
    int64_t place = 0;
    for (const auto& entry : sums) {
      Put(op.dtable.rows, place, 0, static_cast<double>(entry.first));
      PutEach(op.dtable.values.Rows(place++, 1),
              [&](int64_t, int64_t col) { return entry.second[col]; });
    }
    Put(op.dtable.count, 0, 0, static_cast<double>(place));
  }

  void Run(const op::ScatterRows& op) override {
    PutEach(op.y, [](int64_t, int64_t) { return 0.0; });
    for (int64_t place = 0; place < IntegerAt(op.x.count); ++place) {
      PutEach({op.y.Rows(IntegerAt(op.x.rows, place), 1), WriteMode::kAdd},
              [&](int64_t, int64_t col) { return At(op.x.values, place, col); });
    }
  }
};

}  // namespace

std::unique_ptr<op::TableKernels> MakeTableKernels() { return std::make_unique<ReferenceTable>(); }

}  // namespace paddle_lite::reference
