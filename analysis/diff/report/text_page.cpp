#include "analysis/diff/report/text_page.h"

#include <array>

#include "analysis/diff/report/for_people.h"
#include "analysis/diff/report/render.h"
#include "analysis/diff/report/shorten.h"
#include "base/text.h"

namespace cudump::diff {
namespace {

constexpr size_t longest_path = 44, most_words = 2, most_notices = 10;

}  // namespace

std::string_view TextPage::color_of(Edit edit) {
  constexpr std::array colors{faint, yellow, red, green};
  return colors[static_cast<size_t>(edit)];
}

std::string TextPage::paint(std::string_view style, std::string_view text) const {
  return color_ && !style.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

void TextPage::left_out(size_t indent, size_t count, std::string_view noun) {
  if (count == 0) return;
  out_.append(indent, ' ');
  line(paint(faint, fmt::format("… {} (see {})", counted(count, fmt::format("more {}", noun)), more_)));
}

void TextPage::change_line(size_t indent, const Change& whole, bool uniform) {
  const std::string path = shorten(whole.path, longest_path);
  const std::string remark = std::string(whole.opaque ? " (opaque)" : "") + (uniform ? "" : ", and other values");
  const Change change = shorten_values(whole, width - indent - columns_of(path + ":  → " + remark));
  out_.append(indent, ' ');
  line(fmt::format("{}: {} → {}{}", paint(bold, path), paint(red, change.before), paint(green, change.after), remark));
}

// The changes of one function and kernel that follow each other share a heading.
void TextPage::summary(std::string_view name, const std::vector<SummaryRow>& rows, size_t most) {
  const SummaryRow* last = nullptr;
  section(name, for_people(rows), most, "row", [&](const SummaryRow& row) {
    const std::string count = fmt::format("{} {:>{}}× ", edit_mark(row.edit), row.count, digits_);
    const size_t indent = columns_of(count);
    if (row.change.path.empty()) {
      out_ += paint(color_of(row.edit), count);
      subject_line(indent, row, fate_of_calls(row));
      const std::vector<Change> words = for_people(row.words);
      for (size_t index = 0; index < std::min(words.size(), most_words); ++index) change_line(indent + 4, words[index]);
      left_out(indent + 4, words.size() - std::min(words.size(), most_words), "change");
      last = nullptr;
      return;
    }
    const bool continues = last && last->function == row.function && last->kernel == row.kernel &&
                           last->count == row.count && last->first_a == row.first_a;
    if (!continues) {
      out_ += paint(color_of(row.edit), count);
      subject_line(indent, row, "");
    }
    change_line(indent + 4, row.change, row.uniform);
    last = &row;
  });
}

void TextPage::subject_line(size_t indent, const SummaryRow& row, std::string_view fate) {
  const std::string origin = row.line.empty() ? "" : ", " + shorten(row.line, longest_line);
  const std::string place =
      fmt::format("  ({}{}first at {}{})", fate, fate.empty() ? "" : "; ", first_place(row), origin);
  const size_t room = width - indent - columns_of(place);
  std::string subject = shorten(row.function, row.kernel.empty() ? room : room / 2);
  if (!row.kernel.empty()) subject += " <" + shorten_kernel(row.kernel, room - columns_of(subject) - 3) + ">";
  line(subject + paint(faint, place));
}

void TextPage::notices(const std::vector<std::string>& texts) {
  section("Notices", texts, most_notices, "notice", [&](const std::string& text) { line("  " + text); });
}

}  // namespace cudump::diff
