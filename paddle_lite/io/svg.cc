#include "paddle_lite/io/svg.h"

#include <fmt/format.h>

namespace paddle_lite {

std::string XmlText(std::string_view text) {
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

std::string SvgText(double x, double y, std::string_view attributes, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                     XmlText(text));
}

}  // namespace paddle_lite
