// What the reports for a terminal are written with.
#pragma once

#include "analysis/diff/report/report.h"

namespace cudump::diff {

class TextPage {
 protected:
  static constexpr size_t width = 120, longest_line = 32;
  // ANSI attributes.
  static constexpr std::string_view plain{}, bold = "1", faint = "2", red = "31", green = "32", yellow = "33",
                                             marked = "1;33";

  // `digits` is the width of a call's number. `more` names the options that show what is left out.
  TextPage(bool color, size_t digits, std::string_view more) : digits_(digits), color_(color), more_(more) {}

  static std::string_view color_of(Edit edit);
  std::string paint(std::string_view style, std::string_view text) const;
  void line(std::string_view text) { out_.append(text).append("\n"); }
  void title(std::string_view text) { line("\n" + paint(bold, text)); }

  void left_out(size_t indent, size_t count, std::string_view noun);
  void change_line(size_t indent, const Change& whole, bool uniform = true);
  void summary(std::string_view name, const std::vector<SummaryRow>& rows, size_t most);
  void notices(const std::vector<std::string>& texts);

  template <class Item, class Write>
  void section(std::string_view name, const std::vector<Item>& items, size_t most, std::string_view noun, Write write) {
    if (items.empty()) return;
    title(name);
    const size_t shown = std::min(items.size(), most);
    for (size_t index = 0; index < shown; ++index) write(items[index]);
    left_out(2, items.size() - shown, noun);
  }

  size_t digits_;
  std::string out_;

 private:
  void subject_line(size_t indent, const SummaryRow& row, std::string_view fate);

  bool color_;
  std::string_view more_;
};

}  // namespace cudump::diff
