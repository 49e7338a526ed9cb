#include "cli/keepsakes.h"

#include "trace/calls/aftermath.h"

namespace cudump {

void add_keepsakes(Epilogue& epilogue, const Process& process, Resolver& resolver, RunLayouts& layouts) {
  const bool has_page = !process.definitions(breadcrumbs_definition).empty();
  if (const std::optional<std::string> page = has_page ? std::nullopt : breadcrumbs_of(process))
    epilogue.define(process.folder, breadcrumbs_definition,
                    [&](Encoder& out) { out.key("page").blob(Kind::bytes, *page); });

  layouts.add_to(epilogue, process);

  StackTable stacks;
  resolver.forget_objects();
  for (const auto& [object, frame] : stacks.frames_of(process)) {
    if (frame.object->names.contains(frame.offset)) continue;
    const std::span<const SourcePlace> places = resolver.resolve(frame);
    const bool is_named = !places.empty() && !(places.back().function.empty() && places.back().file.empty());
    if (is_named)
      epilogue.define(process.folder, names_definition, [&, id = object, offset = frame.offset](Encoder& out) {
        write_frame_names(out, id, offset, places);
      });
  }
}

}  // namespace cudump
