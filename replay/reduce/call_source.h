// One call as C++. It walks values and shapes as Arguments does, and makes text where that makes memory.
#pragma once

#include <set>

#include "replay/calls/deeds.h"
#include "replay/reduce/source_names.h"

namespace cudump::replay {

class CallSourceText {
 public:
  // `image_file` stores an image, and gives the file's name.
  CallSourceText(const Call& call, const Deeds& deeds, SourceNames& names,
                 std::function<std::string(const Value&)> image_file)
      : call_(call), deeds_(deeds), names_(names), image_file_(std::move(image_file)) {}

  // Whole lines, for the body of main.
  std::string text(const Callee& callee);

 private:
  std::string local(std::string_view name);
  std::string expression(const Value& recorded, const Slot& slot);
  void assign(const std::string& path, const Value& recorded, const Slot& slot);
  std::string pointer(const Value& value, const Slot& slot);
  std::string bytes_variable(std::string_view name, const std::string& bytes);
  std::string parameters(const Value& value);
  std::string extra(const Value& map);
  std::string declare_output(const Value& value, const Slot& slot);
  void learn(const std::string& path, const Value& recorded, const Slot& slot);

  const Call& call_;
  const Deeds& deeds_;
  SourceNames& names_;
  std::function<std::string(const Value&)> image_file_;
  std::set<std::string> locals_;
  std::vector<std::string> declarations_, before_, after_;
};

}  // namespace cudump::replay
