#include <fmt/ranges.h>

#include "analysis/export/export.h"
#include "analysis/images/image_report.h"
#include "base/text.h"
#include "trace/calls/aftermath.h"
#include "trace/calls/python_stack.h"
#include "trace/calls/stack.h"
#include "trace/data/capture.h"
#include "trace/data/host_data.h"
#include "trace/format/folder.h"
#include "trace/read/blob_reader.h"
#include "trace/read/files/zip.h"
#include "trace/read/lanes.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

struct Blobs {
  Names schemas, modules, buffers;
  bool has_host_data = false;

  static Result<Blobs> of(Run& run, int64_t launch) {
    Blobs blobs;
    const std::vector<Capture> captures = Capture::read_all(run.processes());
    if (launch < 0 || static_cast<size_t>(launch) > captures.size())
      return fail("there is no launch {}: the trace has {}", launch,
                  counted(captures.size(), "captured launch", "captured launches"));
    for (const Process* process : run.processes()) {
      blobs.schemas.insert(process->schema_hash);
      blobs.has_host_data |= !process->definitions(HostData::definition).empty();
    }
    if (launch == 0) blobs.add_those_of_calls(run);
    for (const Capture& capture : launch == 0 ? std::span(captures) : std::span(captures).subspan(launch - 1, 1)) {
      blobs.modules.insert(capture.image);
      for (const Capture::Buffer& buffer : capture.buffers)
        for (const auto* chunks : {&buffer.before, &buffer.after}) blobs.buffers.insert(chunks->begin(), chunks->end());
    }
    for (Names* hashes : {&blobs.modules, &blobs.buffers})
      std::erase_if(*hashes, [&](const std::string& hash) { return find_blob(run.files(), hash).empty(); });
    return blobs;
  }

  void add_those_of_calls(Run& run) {
    for (const ImageUse& use : find_image_uses(run).images) modules.insert(use.hash);
    for (const Process* process : run.processes()) {
      for (const auto& [id, kernel] : process->kernels) modules.insert(kernel.image);
      for (const auto& [id, data] : HostData::read_all(*process))
        for (const Piece& piece : data.given) buffers.insert(piece.hash);
    }
  }
};

class Packer {
 public:
  Packer(Run& run, ArchiveWriter& archive, fs::path top) : run_(run), archive_(archive), top_(std::move(top)) {}

  Result<> add_processes() {
    CUDUMP_TRY(add(marker_file));
    for (const Process* process : run_.processes())
      CUDUMP_TRY(
          process->lanes->for_each_file([&](const std::string& name, std::string_view bytes, bool is_compressed) {
            return archive_.add(top_ / process->folder / name, bytes, !is_compressed);
          }));
    return {};
  }

  // Only what is said of the processes that are packed.
  Result<> add_epilogue(Epilogue epilogue) {
    Names folders;
    for (const Process* process : run_.processes()) folders.insert(process->folder);
    for (const std::string& name : run_.files().list("")) {
      const Result<FileBytes> file = name.starts_with(epilogue_prefix) ? run_.files().read(name) : fail("it is none");
      // Damage has been told of as the trace was opened.
      static_cast<void>(
          Epilogue::read(file.value_or(FileBytes{}).bytes, [&](std::string_view folder, const Value& definition) {
            if (folders.contains(std::string(folder))) epilogue.add(definition);
          }));
    }
    return epilogue.empty() ? Result<>()
                            : archive_.add(top_ / fmt::format("{}pack", epilogue_prefix), epilogue.bytes(), false);
  }

  Result<> add_core_dumps() {
    for (const Process* process : run_.processes()) CUDUMP_TRY(add(gpu_core_file(process->host, process->pid)));
    return {};
  }

  Result<> add_blobs(const Names& hashes) {
    for (const std::string& hash : hashes) CUDUMP_TRY(add(find_blob(run_.files(), hash)));
    return {};
  }

 private:
  Result<> add(const fs::path& name) {
    if (!added_.insert(name).second || !run_.files().has(name)) return {};
    const auto file = run_.files().read(name);
    CUDUMP_TRY(file);
    return archive_.add(top_ / name, file->bytes, name.extension() != ".zst");
  }

  Run& run_;
  ArchiveWriter& archive_;
  fs::path top_;
  Names added_;
};

std::string some_of(const Names& names) {
  constexpr size_t most = 4, longest = 200;
  std::vector<std::string> shown;
  for (const std::string& name : names)
    if (shown.size() < most)
      shown.push_back(name.size() > longest ? printable(name.substr(0, longest)) + "…" : printable(name));
  if (names.size() > most) shown.push_back(fmt::format("and {} more (see show --about)", names.size() - most));
  return names.empty() ? "none" : fmt::format("{}", fmt::join(shown, "\n             "));
}

std::string describe(Run& run, const Blobs& blobs, PackOptions options) {
  Names commands, hosts, variables;
  std::set<uint32_t> ranks;
  bool has_stacks = false, has_python = false, has_dump = false;
  for (const Process* process : run.processes()) {
    commands.insert(fmt::format("{}", fmt::join(process->command, " ")));
    hosts.insert(process->host);
    for (const auto& [name, value] : process->environment) variables.insert(fmt::format("{}={}", name, value));
    if (process->rank) ranks.insert(*process->rank);
    has_stacks |= !process->definitions("stack").empty();
    has_python |= !process->definitions(python_code_definition).empty();
    has_dump |= run.files().has(gpu_core_file(process->host, process->pid));
  }
  std::string out;
  const auto row = [&](std::string_view name, const std::string& text) {
    out += fmt::format("  {:<11}{}\n", name, text);
  };
  row("calls", fmt::format("of {}{}, with their arguments and kernel parameters",
                           counted(run.processes().size(), "process", "processes"),
                           ranks.empty() ? "" : fmt::format(" ({})", ranks_text(ranks))));
  row("commands", some_of(commands));
  row("hosts", some_of(hosts));
  row("variables", some_of(variables));
  row("paths", has_stacks ? "of the driver, the program and its libraries, and of the code in each stack"
                          : "of the driver, the program and its libraries");
  if (has_python) row("names", "of the Python files and functions that made calls, with line numbers; no source text");
  if (has_stacks) row("names", "of the native functions and source files in each stack, with line numbers");
  if (run.has_layouts()) row("names", "of the members and enumerators in kernel parameters, from debug information");
  if (has_dump)
    row("dumps",
        options.no_modules ? "left out" : "of GPU faults, with code and registers; --no-modules leaves them out");
  const auto content = [](const Names& hashes, bool left_out, const std::string& text) {
    return hashes.empty() ? "none" : left_out ? "left out" : text;
  };
  row("modules", content(blobs.modules, options.no_modules,
                         counted(blobs.modules.size(), "image") + " of GPU code; --no-modules leaves them out"));
  const std::string memory = blobs.has_host_data ? "the program's memory" : "memory of captured launches";
  row("buffers", content(blobs.buffers, options.no_buffers, memory + "; --no-buffers leaves it out"));
  if (blobs.has_host_data && (options.no_buffers || options.launch != 0))
    row("data", fmt::format("YOUR DATA, in copies of up to {} bytes to and from the GPU", Piece::largest_inline));
  else if (blobs.has_host_data)
    row("data", "YOUR DATA: all that the program gave the GPU, such as weights and inputs, and small results");
  return out;
}

}  // namespace

Result<std::string> pack(Run& run, const fs::path& file, PackOptions options, Epilogue epilogue) {
  const Result<Blobs> found = Blobs::of(run, options.launch);
  CUDUMP_TRY(found);
  const Blobs& blobs = *found;
  const auto archive = ArchiveWriter::create(file);
  if (!archive) return tl::unexpected(archive.error());
  // The folder that unzip makes.
  const std::string stem = file_label(file.stem().native());
  Packer packer(run, **archive, stem.starts_with('.') ? "trace" : stem);
  CUDUMP_TRY(packer.add_processes());
  CUDUMP_TRY(packer.add_epilogue(std::move(epilogue)));
  if (!options.no_modules) CUDUMP_TRY(packer.add_core_dumps());
  CUDUMP_TRY(packer.add_blobs(blobs.schemas));
  if (!options.no_modules) CUDUMP_TRY(packer.add_blobs(blobs.modules));
  if (!options.no_buffers) CUDUMP_TRY(packer.add_blobs(blobs.buffers));
  CUDUMP_TRY((*archive)->finish());
  std::error_code ignored;
  return fmt::format("{} ({}) holds:\n{}", printable(file.native()), size_text(fs::file_size(file, ignored)),
                     describe(run, blobs, options));
}

}  // namespace cudump
