#include "trace/read/text_log/call_parser.h"

#include <algorithm>

#include "base/text.h"
#include "formatters/render/stack_text.h"
#include "trace/calls/gpu_work.h"

namespace cudump::text_log {
namespace {

constexpr size_t longest_name = 256;
// A program's own output may stand before a call, with parentheses of its own.
constexpr int most_parentheses_tried = 8;
constexpr std::string_view driver_prefix = "cu";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_driver_name(std::string_view name) {
  return name.size() > driver_prefix.size() && name.starts_with(driver_prefix) && name[driver_prefix.size()] >= 'A' &&
         name[driver_prefix.size()] <= 'Z';
}

std::string_view family_of(std::string_view name) {
  if (name.ends_with("_ptsz") || name.ends_with("_ptds")) name = name.substr(0, name.rfind('_'));
  const size_t version = name.rfind("_v");
  return version != std::string_view::npos && version + 3 == name.size() && is_digit(name.back())
             ? name.substr(0, version)
             : name;
}

bool is_frame_of_stack(std::string_view line) {
  const size_t mark = line.find(frame_mark);
  return mark != std::string_view::npos && line.find_first_not_of(' ') > mark;
}

bool is_omission(const Node& node) {
  return node.name.empty() && node.shape == Node::Shape::atom && node.text == "...";
}

}  // namespace

LoggedProcess& Definitions::process(Key key) {
  const auto [entry, is_new] = processes.try_emplace(key);
  if (is_new) {
    std::tie(entry->second.rank, entry->second.pid) = key;
    entry->second.schema = Vocabulary::built_in().schema();
    entry->second.is_archived = entry->second.is_logged = true;
  }
  return entry->second;
}

CallParser::Line CallParser::parse(std::string_view line, bool has_end) {
  if (line.size() > longest_line) return Line::too_long;
  line = clean_line(line, cleaned_);
  if (line.find_first_not_of(" \t") == std::string_view::npos || is_frame_of_stack(line)) return Line::blank;
  Line verdict = Line::other;
  size_t open = line.find('(');
  for (int tried = 0; tried < most_parentheses_tried && open != std::string_view::npos;
       ++tried, open = line.find('(', open + 1)) {
    const std::string_view name = name_at_end(line.substr(0, open)), rest = line.substr(open + 1);
    if (name.empty()) continue;
    const Prefix prefix = parse_prefix(line.substr(0, open - name.size()));
    const bool is_expected = is_driver_name(name) || name.starts_with('{');
    if (prefix.has_other_text && !is_expected) continue;
    if (!parse_call(rest, syntax_) || (!has_end && !has_whole_result())) {
      if (is_expected && !prefix.has_other_text) verdict = Line::damaged;
      continue;
    }
    std::erase_if(syntax_.arguments, is_omission);
    call_.function = &function_named(name);
    if (is_left_out(*call_.function, prefix.depth)) return Line::left_out;
    place_call(prefix);
    call_.outcome = outcome();
    match_arguments();
    type_values();
    return Line::call;
  }
  return verdict;
}

std::string_view CallParser::name_at_end(std::string_view text) const {
  text.remove_prefix(text.size() - std::min(text.size(), longest_name));
  const auto word_start = [&](size_t end) {
    while (end > 0 && (is_name_letter(text[end - 1]) || text[end - 1] == '-')) --end;
    return end;
  };
  const size_t start = word_start(text.size());
  if (text.substr(0, start).ends_with("}::")) {
    const size_t table = word_start(start - 3);
    if (table > 0 && text[table - 1] == '{') return text.substr(table - 1);
  }
  // Output that lacks its line end runs into the name.
  for (size_t at = text.find(driver_prefix, start); at != std::string_view::npos; at = text.find(driver_prefix, at + 1))
    if (vocabulary_.function(text.substr(at))) return text.substr(at);
  return text.substr(start);
}

const Function& CallParser::function_named(std::string_view name) {
  std::string respelt;
  if (const auto uuid = respell_old_uuid(table_of(name))) {
    respelt = *uuid + std::string(name.substr(uuid->size()));
    name = respelt;
  }
  if (const Function* known = vocabulary_.function(name)) return *known;
  if (const auto met = definitions_.functions.find(name); met != definitions_.functions.end()) return met->second;
  Function function{std::string(name), std::string(family_of(name))};
  function.raw = std::ranges::all_of(syntax_.arguments, [](const Node& node) { return node.name.empty(); });
  function.result = ValueTyper::no_hint;
  for (const Node& argument : syntax_.arguments)
    if (!function.raw) function.arguments.push_back({std::string(argument.name), Kind::null});
  if (name.starts_with('{') && function.raw) function.result.kind = Kind::word;
  return definitions_.functions.emplace(name, std::move(function)).first->second;
}

bool CallParser::has_whole_result() const {
  const std::string_view result = syntax_.result.text;
  return vocabulary_.enumerator(result) || result == "UNFINISHED" || result == "()" || result.ends_with("_SUCCESS") ||
         parse_integer(result);
}

bool CallParser::is_left_out(const Function& function, uint32_t depth) {
  const std::string_view table = table_of(function.name);
  const bool is_library = table.empty() && function.api.empty() && !is_driver_name(function.name);
  if (survey_) {
    const bool is_uuid = table.find('-') != std::string_view::npos;
    survey_->has_slots |= !table.empty();
    survey_->has_foreign_tables |=
        !table.empty() && !is_uuid && !is_digit(function.name.back()) && !vocabulary_.has_table(table);
    survey_->has_libraries |= is_library;
  }
  while (!left_out_depths_.empty() && left_out_depths_.back() >= depth) left_out_depths_.pop_back();
  const bool left_out = is_library ? !ground_.libraries : !table.empty() && !ground_.slots;
  if (left_out) left_out_depths_.push_back(depth);
  return left_out;
}

void CallParser::place_call(const Prefix& prefix) {
  const auto key = ground_.processes ? Definitions::Key(prefix.rank, prefix.pid.value_or(0)) : Definitions::Key();
  call_.process = process_ = &definitions_.process(key);
  ++call_.seq;
  call_.depth = prefix.depth - left_out_depths_.size();
  if (survey_) {
    survey_->has_pids |= prefix.pid || prefix.rank;
    survey_->has_tids |= prefix.tid.has_value();
  }
  // Live text gets its thread column with the second thread. The first is older, and so has a lower id.
  auto& threads = threads_[key];
  const auto first = definitions_.first_threads.find(key);
  const bool knows_first = first != definitions_.first_threads.end();
  call_.tid = ground_.threads ? prefix.tid.value_or(knows_first ? first->second : 0) : 0;
  if (survey_ && prefix.tid && threads.contains(0) && threads.size() > 1 && *prefix.tid != 0 &&
      *prefix.tid < std::next(threads.begin())->first)
    definitions_.first_threads[key] = *prefix.tid;
  call_.thread = threads.try_emplace(call_.tid, threads.size()).first->second;
}

Call::Outcome CallParser::outcome() const {
  const std::string_view result = syntax_.result.text;
  if (result == "UNFINISHED") return Call::Outcome::unfinished;
  const auto number = parse_integer(result);
  const bool is_status = call_.function->result.kind == Kind::enumeration;
  const bool tells_nothing = result == "()" || result == "(UNKNOWN)";
  const bool is_success = result.ends_with("_SUCCESS") || result.ends_with("Success");
  const bool failed = number ? is_status && *number != 0 : !tells_nothing && !is_success;
  return failed ? Call::Outcome::failed : Call::Outcome::succeeded;
}

// By name; else, if the count is right, by position. Headers of other versions have other names.
void CallParser::match_arguments() {
  const Function& function = *call_.function;
  const std::vector<Node>& written = syntax_.arguments;
  arguments_.assign(function.raw ? written.size() : function.arguments.size(), nullptr);
  strays_.clear();
  for (const Node& node : written) {
    const auto index = find_member(function.arguments, node.name);
    if (index && !arguments_[*index])
      arguments_[*index] = &node;
    else
      strays_.push_back(&node);
  }
  if (written.size() != arguments_.size()) return;
  std::erase_if(strays_, [&](const Node* node) {
    const Node*& slot = arguments_[node - written.data()];
    if (slot) return false;
    slot = node;
    return node != nullptr;
  });
}

bool CallParser::was_written(const Member& output) const {
  if (!call_.succeeded()) return false;
  std::string_view wanted = output.written_when;
  const auto index = find_member(call_.function->arguments, take_until(wanted, ':'));
  return !index || !arguments_[*index] || lists(wanted, '|', arguments_[*index]->text);
}

void CallParser::type_values() {
  static const Member register_hint{"", Kind::word};
  const Function& function = *call_.function;
  const Place place = place_in(0, function.family);
  const std::span<char> memory = room_.memory();
  Encoder out(room_, memory.data(), memory.data() + memory.size());
  ValueTyper typer(out, *process_, ground_, survey_);

  call_.hidden_arguments = 0;
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Member& hint = function.raw ? register_hint : function.arguments[index];
    if (!arguments_[index]) {
      call_.hide(index);
      typer.write_uncompared({Node::Shape::atom, {}, "NULL"}, ValueTyper::no_hint);
    } else if (hint.output && !was_written(hint)) {
      // One tracer prints its address, and another the stale memory there.
      typer.write_uncompared(*arguments_[index], ValueTyper::no_hint);
    } else {
      typer.write(*arguments_[index], hint, function.raw ? place + index : place_in(place, hint.name));
    }
  }

  if (!call_.finished() || syntax_.result.text == "()")
    out.null();
  else if (function.result.kind == Kind::word && !syntax_.result.text.starts_with("0x"))
    typer.write_uncompared(syntax_.result, function.result);
  else
    typer.write(syntax_.result, function.result, place_in(place, "->"));

  for (const Node& note : syntax_.notes)
    if (note.name != gpu_note) strays_.push_back(&note);
  const auto notes = out.open(Kind::map);
  for (const Node* note : strays_) {
    if (note->name.empty()) continue;
    out.text(note->name);
    typer.write(*note, ValueTyper::no_hint, place_in(place, note->name));
  }
  out.close(notes);

  std::string_view values = out.written();
  call_.arguments.resize(arguments_.size());
  for (Value& argument : call_.arguments) argument = take_value(values);
  call_.result = take_value(values);
  call_.notes = take_value(values);
  if (call_.notes.body.empty()) call_.notes = {};
}

}  // namespace cudump::text_log
