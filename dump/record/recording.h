#pragma once

#include <functional>

#include "dump/live/live_text.h"
#include "dump/record/clock.h"
#include "dump/record/settings.h"
#include "trace/calls/job.h"
#include "trace/write/lane_writer.h"

namespace cudump {

// This process's part of the trace. It starts with the first call, so a program that makes none leaves no file.
// Use it under the state lock.
class Recording final : public LaneOwner {
 public:
  static Recording& get();
  static Recording* if_started();
  // In the child of a fork, which starts its own when it first calls the driver.
  static void forget();

  // Empty if nothing is stored.
  const std::filesystem::path& folder() const { return folder_; }
  ChunkPool* pool() { return pool_.get(); }
  const Process& process() const { return process_; }
  LiveText& live() { return live_; }

  // Adds a definition record. `write` adds its keys and values.
  void define(std::string_view what, const std::function<void(Encoder&)>& write);
  // Tells the user once, and stores it in the trace. A warning is printed even when there is no live text.
  void notice(const std::string& text);
  void warn(const std::string& text) { tell("warning: " + text, true); }
  void tell(const std::string& text, bool print);
  // A notice that is true of every trace, and that only `show --about` gives.
  void remark(const std::string& text);
  void set_up(const std::string& key, const std::string& value);
  void count_own_calls(std::string_view function, uint64_t count);
  void note_exit();
  // For a file beside the lanes. Fails if recording has stopped, or the file would pass --max-size.
  Result<> claim_room(uint64_t size);
  // False if images are not stored, or this one could not be. Takes the lock itself, but not while it writes.
  static bool store_image(const std::string& hash, std::string_view bytes);

  Result<> admit_chunk(uint32_t lane) override;
  void lane_stopped(const std::string& reason) override;

 private:
  Recording();
  void start();
  Result<> store_schema(const std::string& hash);
  Result<> create_files(const std::string& schema_hash);
  void define_process(const std::string& schema_hash);
  void describe_options();
  void run_out_of_room(const std::string& text);
  void calibrate_clock();

  Moment start_;
  std::optional<JobPlace> place_ = JobPlace::from_environment();
  std::filesystem::path folder_;
  uint64_t calibrated_over_ = 0;
  int calibrations_ = 0;
  std::string stop_reason_;
  bool warned_of_room_ = false;
  std::optional<DiskBudget> budget_;
  std::unique_ptr<ChunkPool> pool_;
  bool defining_ = false;
  Process process_;
  LiveText live_;
  std::optional<LaneWriter> definitions_;
};

}  // namespace cudump
