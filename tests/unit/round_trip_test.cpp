// A recorded value, made into a C argument again, is recorded as the same value.
#include "every_function.h"
#include "lines.h"
#include "replay/calls/arguments.h"

namespace cudump::test {
namespace {

using Form = replay::TypeShape::Form;

class Unchanged final : public replay::AsGiven {
 public:
  void learn(const Value& recorded, uint64_t actual) override { learnt[recorded.bits] = actual; }

  std::map<uint64_t, uint64_t> learnt;
};

// What was not read gets new room, so only whether its address is NULL can be the same.
std::string outline_of(const Value& value) {
  if (value.kind == Kind::unread) return value.bits == 0 ? "NULL" : "&";
  std::string text = fmt::format("{}:{}", static_cast<int>(value.kind), value.type);
  if (!has_body(value.kind)) return text + fmt::format("={:#x}", value.bits);
  if (!has_values(value.kind) && value.kind != Kind::structure) return text + '"' + std::string(value.body) + '"';
  for_each_child(value, [&](const Value& child) { text += " " + outline_of(child); });
  for_each_field(value,
                 [&](uint8_t index, const Value& field) { text += fmt::format(" .{} {}", index, outline_of(field)); });
  return "(" + text + ")";
}

KeptCall recorded(Fn function, void* args) {
  KeptCall kept;
  render(function, args, [] { return true; }, [&](const Call& call) { kept = KeptCall(call); });
  return kept;
}

void check_round_trip(Fn function, void* args) {
  const KeptCall first = recorded(function, args);
  INFO(first.function->name);
  const std::optional<replay::Callee> callee = replay::Callee::of(first);
  REQUIRE(callee);
  Unchanged referents;
  replay::Arguments arguments(first, *callee, referents);
  CHECK(arguments.problem().empty());
  const KeptCall second = recorded(function, arguments.frame());
  for (size_t index = 0; index < first.arguments.size(); ++index) {
    INFO(first.argument_name(index));
    CHECK(outline_of(second.arguments[index]) == outline_of(first.arguments[index]));
  }
  arguments.learn_outputs();
  for (const auto& [before, after] : referents.learnt) CHECK(before == after);
}

// Sets each member of these forms, in the struct and those inside it.
void fill(char* place, const replay::TypeShape& structure, std::initializer_list<Form> forms, uint64_t number) {
  const size_t fields = process().schema->types[&structure - replay::type_shapes].fields.size();
  for (const replay::MemberShape& field : std::span(&replay::member_shapes[structure.first_field], fields)) {
    const replay::TypeShape& type = replay::type_shapes[field.type];
    if (type.form == Form::structure) fill(place + field.offset, type, forms, number);
    if (std::ranges::count(forms, type.form) != 0) std::memcpy(place + field.offset, &number, type.size);
  }
}

// The number chooses the members of unions too. Pointers stay NULL, since those of a call that succeeds are trusted.
void fill_structs(const AnyFunction& function, void* args, uint64_t number) {
  const auto id = static_cast<size_t>(function.id);
  const replay::Callee callee{&process().schema->functions[id], &replay::function_shapes[id]};
  for (size_t index = 0; index < callee.function->arguments.size(); ++index) {
    const replay::Slot slot = callee.argument(index);
    const replay::TypeShape& target = *slot.item_for({}, *process().schema).type;
    if (!slot.is_pointer() || target.form != Form::structure) continue;
    auto* const place = load<char*>(static_cast<char*>(args) + slot.offset);
    fill(place, target, {Form::number, Form::enumeration}, number);
    fill(place, target, {Form::pointer, Form::callback}, 0);
  }
}

}  // namespace

TEST_CASE("the arguments of every function come back as they were") {
  for (const MakePointer pointer : {null_pointer, ending_at_unmapped_page})
    for (const AnyFunction& function : every_function) check_round_trip(function.id, function.make_arguments(pointer));
}

TEST_CASE("so do the members of every struct that a function takes") {
  constexpr uint64_t most_choices = 16;
  for (uint64_t number = 1; number <= most_choices; ++number)
    for (const AnyFunction& function : every_function) {
      void* const args = function.make_arguments(ending_at_unmapped_page);
      fill_structs(function, args, number);
      check_round_trip(function.id, args);
    }
}

TEST_CASE("lists of structs with unions come back, and a handle that the driver gives out is learnt") {
  std::array<CUlaunchAttribute, 2> attributes{
      {{CU_LAUNCH_ATTRIBUTE_PRIORITY}, {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}}};
  attributes[0].value.priority = -3;
  attributes[1].value.clusterDim = {2, 3, 4};
  const CUlaunchConfig config{1, 2, 3, 4, 5, 6, 7, at<CUstream>(0x80), attributes.data(), 2};
  Args<Fn::cuLaunchKernelEx> launch{&config, at<CUfunction>(0x90)};
  check_round_trip(Fn::cuLaunchKernelEx, &launch);

  auto* stream = at<CUstream>(0x1000);
  Args<Fn::cuStreamCreate> create{&stream, CU_STREAM_NON_BLOCKING};
  const KeptCall call = recorded(Fn::cuStreamCreate, &create);
  Unchanged referents;
  replay::Arguments arguments(call, replay::Callee::of(call).value(), referents);
  *static_cast<decltype(create)*>(arguments.frame())->phStream = at<CUstream>(0x2000);
  arguments.learn_outputs();
  CHECK(referents.learnt.at(0x1000) == 0x2000);
}

}  // namespace cudump::test
