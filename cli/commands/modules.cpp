// cudump modules: the GPU code in a trace.
#include "analysis/images/image_report.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/trace_input.h"

namespace cudump {
namespace {

struct ModulesSettings {
  TraceInput trace;
  std::string extract;
  bool json = false;
};

void print_problems(const ImageUse& use, const ImageReport& image) {
  for (size_t index = 0; index < image.entries.size(); ++index) {
    const std::string& problem = image.entries[index].problem;
    if (!problem.empty()) print_notice(fmt::format("{}, entry {}: {}", image_title(use), index + 1, problem));
  }
  for (const std::string& error : image.write_errors) print_notice(error);
}

Result<int> list_modules(const ModulesSettings& settings) {
  const auto trace = settings.trace.open();
  if (!trace) return tl::unexpected(trace.error());
  std::error_code error;
  if (!settings.extract.empty()) std::filesystem::create_directories(settings.extract, error);
  if (error) return fail("cannot create the folder {}: {}", settings.extract, error.message());

  const ImageUses uses = find_image_uses(**trace);
  NoticePrinter(**trace).print_new();
  Output output;
  int status = 0;
  size_t unread = 0;
  for (const ImageUse& use : uses.images) {
    // A closed pipe ends the listing, but not an extraction.
    if (!output.flush_if_full() && settings.extract.empty()) break;
    const ImageReport image = report_image(**trace, use, settings.extract);
    (settings.json ? append_image_json : append_image_text)(output.text(), use, image);
    print_problems(use, image);
    if (!image.problem.empty()) ++unread;
    if (!image.write_errors.empty()) status = exit_trouble;
  }
  if (!uses.without_image.empty()) {
    if (settings.json) {
      append_image_json(output.text(), {}, {.problem = "no known image", .kernels = uses.without_image});
    } else {
      output.text() += "no known image:\n";
      append_kernels_text(output.text(), uses.without_image);
    }
  }
  if (uses.images.empty())
    print_notice((*trace)->is_text() ? "a text log holds no images"
                                     : "the trace names no image: none was loaded, or it was made with --no-modules");
  if (unread > 0)
    print_notice(counted(unread, "image is", "images are") + " damaged in the trace, or left out by --no-modules");
  return output.finish(status);
}

}  // namespace

Command modules_command() {
  const auto settings = std::make_shared<ModulesSettings>();
  return settings->trace.added_to(
      {.name = "modules",
       .summary = "List or extract the GPU code that a program loaded",
       .example = "cudump modules trace --extract code",
       .options = {{"--extract", &settings->extract, "Write .ptx and .cubin files to this folder", "DIR"},
                   {"--json", &settings->json, "One JSON object for each image"}},
       .run = [settings] { return list_modules(*settings); }});
}

}  // namespace cudump
