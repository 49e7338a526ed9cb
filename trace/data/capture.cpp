#include "trace/data/capture.h"

#include "base/text.h"

namespace cudump {
namespace {

template <class Items, class Write>
void write_list(Encoder& out, const Items& items, const Write& write) {
  const auto list = out.open(Kind::list);
  for (const auto& item : items) write(item);
  out.close(list);
}

template <class Numbers>
void write_numbers(Encoder& out, const Numbers& numbers) {
  write_list(out, numbers, [&](uint64_t number) { out.unsigned_int(number); });
}

void write_hashes(Encoder& out, const std::vector<std::string>& hashes) {
  write_list(out, hashes, [&](const std::string& hash) { out.text(hash); });
}

void write_attributes(Encoder& out, const std::vector<Capture::Attribute>& attributes) {
  write_list(out, attributes, [&](const Capture::Attribute& attribute) {
    const auto pair = out.open(Kind::list);
    out.unsigned_int(attribute.id);
    write_numbers(out, attribute.values);
    out.close(pair);
  });
}

std::vector<std::string> read_strings(const Value& list) {
  std::vector<std::string> strings;
  for_each_child(list, [&](const Value& item) { strings.emplace_back(item.body); });
  return strings;
}

std::array<uint32_t, 3> read_shape(const Value& list) {
  std::array<uint32_t, 3> shape{};
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = static_cast<uint32_t>(list.at(axis).bits);
  return shape;
}

std::vector<Capture::Attribute> read_attributes(const Value& list) {
  std::vector<Capture::Attribute> attributes;
  for_each_child(list, [&](const Value& pair) {
    Capture::Attribute& attribute = attributes.emplace_back(Capture::Attribute{pair.at(0).bits});
    for_each_child(pair.at(1), [&](const Value& value) { attribute.values.push_back(value.bits); });
  });
  return attributes;
}

Capture read_inputs(const Value& map, const ProcessName& process) {
  Capture capture{map.find("id").bits, map.find("ordinal").bits, process};
  capture.kernel = map.find("kernel").body;
  capture.image = map.find("image").body;
  capture.launch = {read_shape(map.find("grid")),
                    read_shape(map.find("block")),
                    static_cast<uint32_t>(map.find("shared").bits),
                    map.find("cooperative").bits != 0,
                    read_attributes(map.find("attributes")),
                    read_strings(map.find("parameters"))};
  capture.function_attributes = read_attributes(map.find("function_attributes"));
  for_each_child(map.find("buffers"), [&](const Value& buffer) {
    capture.buffers.push_back({buffer.find("address").bits, buffer.find("size").bits,
                               std::string(buffer.find("global").body), read_strings(buffer.find("chunks"))});
  });
  capture.lack = "the recording ends before the kernel does";
  return capture;
}

void read_outputs(const Value& map, Capture& capture) {
  capture.lack = map.find("lack").body;
  size_t index = 0;
  for_each_child(map.find("buffers"), [&](const Value& chunks) {
    if (index < capture.buffers.size()) capture.buffers[index++].after = read_strings(chunks);
  });
}

}  // namespace

Result<uint64_t> parse_seconds(std::string_view text) {
  constexpr uint64_t most = 1'000'000;
  const std::optional<uint64_t> seconds = parse_number(text);
  if (!seconds || *seconds == 0 || *seconds > most)
    return fail("\"{}\" is no whole number of seconds from 1 to {}", printable(text), most);
  return *seconds;
}

Result<std::vector<LaunchChoice>> LaunchChoice::parse(std::string_view list) {
  std::vector<LaunchChoice> choices;
  for (std::string_view text : split(list, separator)) {
    LaunchChoice choice;
    // A signature has # in the names of lambdas, as in {lambda(int)#1}.
    const size_t mark = text.rfind('#');
    if (mark != std::string_view::npos && text.find_first_of("}*", mark) == std::string_view::npos) {
      choice.ordinal = parse_number(text.substr(mark + 1)).value_or(0);
      if (choice.ordinal == 0) return fail("in \"{}\", a number from 1 must follow the #", printable(text));
      text = text.substr(0, mark);
    }
    if (text.empty()) return fail("a kernel's name or a glob must come before the #");
    choice.glob = text;
    choices.push_back(std::move(choice));
  }
  if (choices.empty()) return fail("name a kernel, as in 'scale*#2'");
  return choices;
}

std::string LaunchChoice::text_for(std::string_view symbol, uint64_t ordinal) {
  std::string glob;
  for (const char c : symbol) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) glob += '\\';
    glob += c == separator ? '?' : c;
  }
  return fmt::format("{}#{}", glob, ordinal);
}

void Capture::write_inputs(Encoder& out) const {
  out.key("id").unsigned_int(id);
  out.key("ordinal").unsigned_int(ordinal);
  out.key("kernel").string(kernel);
  out.key("image").text(image);
  write_numbers(out.key("grid"), launch.grid);
  write_numbers(out.key("block"), launch.block);
  out.key("shared").unsigned_int(launch.shared_bytes);
  out.key("cooperative").boolean(launch.cooperative);
  write_attributes(out.key("attributes"), launch.attributes);
  write_attributes(out.key("function_attributes"), function_attributes);
  write_list(out.key("parameters"), launch.parameters, [&](const std::string& bytes) { out.blob(Kind::bytes, bytes); });
  write_list(out.key("buffers"), buffers, [&](const Buffer& buffer) {
    const auto map = out.open(Kind::map);
    out.key("address").unsigned_int(buffer.address);
    out.key("size").unsigned_int(buffer.size);
    if (!buffer.global.empty()) out.key("global").string(buffer.global);
    write_hashes(out.key("chunks"), buffer.before);
    out.close(map);
  });
}

void Capture::write_outputs(Encoder& out) const {
  out.key("id").unsigned_int(id);
  if (!lack.empty()) return out.key("lack").string(lack);
  write_list(out.key("buffers"), buffers, [&](const Buffer& buffer) { write_hashes(out, buffer.after); });
}

std::vector<Capture> Capture::read_all(const std::vector<const Process*>& processes) {
  std::vector<Capture> captures;
  for (const Process* process : processes) {
    std::unordered_map<uint64_t, size_t> places;
    for (const std::string& definition : process->definitions(inputs_definition)) {
      captures.push_back(read_inputs(decode(definition), *process));
      places[captures.back().id] = captures.size() - 1;
    }
    for (const std::string& definition : process->definitions(outputs_definition))
      if (const auto place = places.find(decode(definition).find("id").bits); place != places.end())
        read_outputs(decode(definition), captures[place->second]);
  }
  return captures;
}

void for_each_possible_pointer(std::string_view memory, const PointerVisitor& visit) {
  for (size_t at = 0; at + sizeof(uint64_t) <= memory.size(); at += sizeof(uint64_t))
    if (const auto word = load<uint64_t>(&memory[at]); may_be_address(word)) visit(at, word);
}

void for_each_possible_pointer_in_parameter(std::string_view parameter, const PointerVisitor& visit) {
  constexpr uint64_t lowest = 1 << 16;
  // Two small integers side by side can look like a lower address.
  constexpr uint64_t lowest_unaligned = uint64_t{1} << 40;
  for (size_t at = 0; at + sizeof(uint64_t) <= parameter.size(); ++at) {
    const auto word = load<uint64_t>(&parameter[at]);
    if (word >> 48 == 0 && word >= (at % sizeof word == 0 ? lowest : lowest_unaligned)) visit(at, word);
  }
}

}  // namespace cudump
