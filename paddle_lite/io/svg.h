// What the learning curve and the test report both draw with.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

namespace paddle_lite {

// An axis that starts and ends at round numbers, with about five ticks.
class ChartAxis {
 public:
  ChartAxis(double least, double most, bool is_logarithmic, double least_tick)
      : is_logarithmic_(is_logarithmic) {
    least = Scaled(least);
    most = Scaled(most);
    const double rough = std::max({(most - least) / 5, std::abs(most) / 1000, least_tick});
    const double power = std::pow(10, std::floor(std::log10(rough)));
    for (const double factor : {10, 5, 2, 1}) {
      if (factor * power >= rough) tick_ = factor * power;
    }
    first_ = std::floor(least / tick_);
    ticks_ = std::max(1, static_cast<int>(std::ceil(most / tick_) - first_));
  }

  int ticks() const { return ticks_; }
  double ValueAt(int tick) const {
    return is_logarithmic_ ? std::pow(10, (first_ + tick) * tick_) : (first_ + tick) * tick_;
  }
  // The position of a value along the axis, from 0 to 1.
  double Place(double value) const { return (Scaled(value) / tick_ - first_) / ticks_; }

 private:
  double Scaled(double value) const { return is_logarithmic_ ? std::log10(value) : value; }

  bool is_logarithmic_;
  double tick_ = 1;
  double first_ = 0;
  int ticks_ = 1;
};

// Escapes a user's text for the content of an XML or HTML element.
inline std::string XmlText(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '<' || c == '>' || c == '&') {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else if (text.substr(at, 3) == "\uFFFE" || text.substr(at, 3) == "\uFFFF") {
      at += 2;  // XML has no way to write these, or control characters.
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

inline std::string SvgText(double x, double y, std::string_view attributes, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                     XmlText(text));
}

}  // namespace paddle_lite
