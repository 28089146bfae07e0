// Measures how deep the brackets of IR text nest, before MLIR's parser recurses into them.
#include <algorithm>
#include <cstdint>
#include <string_view>

struct Nesting {
  int64_t deepest = 0;
  /// How many brackets are still open at the end.
  int64_t last = 0;
};

namespace {

/// The place of the quote that ends the string at `start`, or `start` if its line has none.
size_t endOfString(std::string_view text, size_t start) {
  for (size_t place = start + 1; place < text.size() && text[place] != '\n'; ++place) {
    if (text[place] == '"')
      return place;
    place += text[place] == '\\';
  }
  return start;
}

} // namespace

extern "C" __attribute__((visibility("default"))) Nesting tmsMeasureNesting(const char *data,
                                                                            size_t size) {
  std::string_view text(data, size);
  Nesting nesting;
  for (size_t place = 0; place < size; ++place) {
    switch (text[place]) {
    case '(':
    case '[':
    case '{':
    case '<':
      nesting.deepest = std::max(nesting.deepest, ++nesting.last);
      break;
    case '>':
      nesting.last -= !(place > 0 && text[place - 1] == '-') && text.substr(place, 2) != ">=";
      break;
    case ')':
    case ']':
    case '}':
      --nesting.last;
      break;
    case '"':
      place = endOfString(text, place);
      break;
    case '/':
      if (text.substr(place, 2) == "//")
        place = std::min(text.find('\n', place), size);
    }
  }
  return nesting;
}
