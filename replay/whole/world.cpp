#include "replay/whole/world.h"

#include <sys/mman.h>

#include "trace/data/capture.h"

namespace cudump::replay {

// Access to a peer does not extend to mapped memory.
World::World(const Process& process, const Survey& survey, bool relocates)
    : process_(process), survey_(survey), imitates_(!relocates && !survey.has_peers) {}

uint64_t World::handle(const Value& recorded) {
  const HandleKey key = HandleKey::of(recorded, process_);
  if (key.is_fixed()) return key.bits;
  const auto known = handles_.find(key);
  named.has_unknown_handle |= known == handles_.end();
  return known == handles_.end() ? 0 : known->second.actual;
}

CUstream World::stream(uint64_t recorded) const {
  const auto known = handles_.find({"stream", recorded});
  return reinterpret_cast<CUstream>(known == handles_.end() ? recorded : known->second.actual);
}

bool World::is_library_kernel(const Value& recorded) const {
  const auto known = handles_.find(HandleKey::of(recorded, process_));
  const Type* const type = known == handles_.end() ? nullptr : process_.schema->type(known->second.type);
  return type && type->name == "CUkernel";
}

char* World::memory_at(uint64_t recorded) const {
  const Allocation* allocation = live_.at(recorded);
  if (!allocation) allocation = pageable_.at(recorded);
  if (!allocation) allocation = live_.pointee_of(recorded);
  return reinterpret_cast<char*>(allocation ? allocation->actual_of(recorded) : recorded);
}

uint64_t World::address(uint64_t recorded) {
  named.has_address = true;
  if (live_.at(recorded)) named.pointers.push_back(recorded);
  return reinterpret_cast<uintptr_t>(memory_at(recorded));
}

void World::change_parameter(std::string& bytes) {
  for_each_possible_pointer_in_parameter(bytes, [&](size_t /*offset*/, uint64_t word) {
    if (live_.pointee_of(word)) named.pointers.push_back(word);
  });
  live_.relocate_parameter(bytes);
  if (const Handle* const known = find_as_parameter(handles_, bytes))
    std::memcpy(bytes.data(), &known->actual, bytes.size());
}

const char* World::image(const Value& recorded) {
  const auto found = survey_.images.find(recorded.at(2).body);
  if (found == survey_.images.end()) return "";
  const auto& [hash, file] = *found;
  if (recorded.at(0).kind != Kind::string) return file.bytes.begin();
  std::string& path = image_paths_[hash];
  if (path.empty()) {
    const int descriptor = image_files_.emplace_back(memfd_create("module", MFD_CLOEXEC)).get();
    write_all(descriptor, file.bytes);
    path = fmt::format("/proc/self/fd/{}", descriptor);
  }
  return path.c_str();
}

void World::learn(const Value& recorded, uint64_t actual) {
  if (recorded.kind != Kind::handle) named.given_out[recorded.bits] = actual;
  const HandleKey key = HandleKey::of(recorded, process_);
  if (recorded.kind == Kind::handle && actual != 0 && !key.is_fixed()) handles_[key] = {actual, recorded.type};
}

void World::add(const Allocation& allocation) {
  has_moved_ |= allocation.can_be_imitated() && allocation.actual != allocation.span.begin;
  live_.add(allocation);
}

CUresult World::allocate(Allocation allocation) {
  allocation.is_imitated = true;
  const bool is_reservation = allocation.kind == Allocation::Kind::reserved;
  CUresult result = is_reservation ? CUDA_SUCCESS : pages_->map(allocation.span, live_);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    pages_->release({0, UINT64_MAX}, live_);
    result = pages_->map(allocation.span, live_);
  }
  if (result == CUDA_SUCCESS) add(allocation);
  // What a pool has kept may be in the way of the program's own mappings.
  if (is_reservation) pages_->release(allocation.span, live_);
  return result;
}

// What a stream frees stays mapped, as in a pool, and the wait makes it safe for any other stream to take.
CUresult World::free(const Driver& driver, const Deeds& deeds) {
  const bool is_ordered = deeds.does(Verb::queues);
  CUresult result = CUDA_SUCCESS;
  if (!deeds.frees_reservation)
    result = is_ordered ? CUDUMP_ASK(driver, cuStreamSynchronize, stream(deeds.stream)) : driver.synchronise();
  // Memory may be freed with no context current.
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_CONTEXT) return result;
  for (const Allocation& freed : live_.remove(*deeds.freed, deeds.frees_reservation))
    if (!is_ordered) pages_->release(freed.span, live_);
  return CUDA_SUCCESS;
}

std::optional<CUresult> World::imitate(const Driver& driver, const Deeds& deeds) {
  if (!imitates_) return std::nullopt;
  const Allocation* freed = nullptr;
  if (deeds.freed)
    freed = deeds.frees_reservation ? live_.reservation_at(deeds.freed->begin) : live_.at(deeds.freed->begin);
  const bool frees = freed && freed->is_imitated && freed->span.begin == deeds.freed->begin;
  const bool allocates = deeds.allocated && deeds.allocated->can_be_imitated();
  if (!frees && !allocates) return std::nullopt;
  const RelaxedCapture relaxed(driver);
  if (!pages_) pages_.emplace(driver, survey_.device_memory);
  if (!frees && !pages_->covers(deeds.allocated->span)) return std::nullopt;
  return frees ? free(driver, deeds) : allocate(*deeds.allocated);
}

void World::apply(const Deeds& deeds, bool is_captured) {
  if (deeds.destroyed) handles_.erase(*deeds.destroyed);
  if (deeds.freed) live_.remove(*deeds.freed, deeds.frees_reservation);
  const auto actual_of = [&](uint64_t recorded) {
    const auto given = named.given_out.find(recorded);
    return given != named.given_out.end() ? given->second : reinterpret_cast<uintptr_t>(memory_at(recorded));
  };
  if (const Allocation* const host = deeds.alias != deeds.aliased ? live_.at(deeds.aliased) : nullptr) {
    Allocation alias = alias_of(*host, deeds.aliased, deeds.alias);
    alias.actual = actual_of(deeds.alias) - (deeds.alias - alias.span.begin);
    add(alias);
  }
  if (!deeds.allocated) return;
  Allocation allocation = *deeds.allocated;
  if (is_captured) allocation.kind = Allocation::Kind::graph;
  allocation.actual = actual_of(allocation.span.begin);
  add(allocation);
}

}  // namespace cudump::replay
