// Gets between the program and a traced library, by rewriting the library's symbol table once it is loaded.
// From then on the loader itself hands out the wrappers, by whatever route it is asked.
#pragma once

#include <cstdint>
#include <string>

namespace cudump {

class Recording;

// Attaches to the libraries that have been loaded since the last look.
void attach_to_new_libraries();

bool is_own_code(const void* address);
// By its name, the library belongs to an API that is traced.
bool is_traceable(std::string_view path, std::string_view soname);
constexpr std::string_view start_up_hook = "__gmon_start__";

// A driver has handed out this function. If it lies in a library of another name, that is a driver too.
void attach_to_library_of(const void* function);

// These need the state lock.

// What to call in place of a function of the driver that is known by `name`.
void* wrapper_for(void* function, const std::string& name);
// A function of the driver itself, or nothing. Of several drivers, it is the one that the thread is calling.
void* real_function(std::string_view name);
bool is_attached(uintptr_t address);
bool has_library_of(std::string_view api);
struct Export {
  const char* name;
  const void* address;
};
// The exported function that a wrapper stands in for, if any.
Export export_behind(const void* wrapper);
// True the first time for each table of a loaded driver.
bool is_new_export_table(const void* table);
void describe_attached_libraries(Recording& recording);
// Loading a driver starts no recording, so what there is to say about it waits for the first call.
void warn_when_recording(const std::string& text);

// A program built with -pg, or another preloaded library, may define the start-up hook too. Ours then comes first,
// and calls theirs.
void claim_start_up_hook();
// At exit: tells the user of a driver whose calls were not seen.
void warn_of_untraced_drivers();

}  // namespace cudump
