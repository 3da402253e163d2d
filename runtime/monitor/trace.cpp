#include "runtime/monitor/trace.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "runtime/host/host.hpp"
#include "runtime/monitor/report_file.hpp"

namespace openhcoll {
namespace {

using Json = nlohmann::ordered_json;

/// The shortest round trip gives the reading with the least error.
constexpr int clock_round_trips = 16;

constexpr std::string_view head_of_file = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";

double in_microseconds(Nanoseconds time) {
  return static_cast<double>(std::max<Nanoseconds>(time, 0)) / microsecond;
}

/// Trace viewers reserve process 0 for the kernel, so ranks count from 1.
Json trace_event(const std::string& name, const char* phase, int rank) {
  return {{"name", name}, {"ph", phase}, {"pid", rank + 1}};
}

/// Events are serialised one at a time, since a whole trace as a tree would take many times the
/// memory of its text. The name of a communicator or a host need not be UTF-8.
void append_event(std::string& list, const Json& event) {
  if (!list.empty()) list += ",\n";
  list += event.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

void Trace::record(const CallDescription& description, const Timing& timing) {
  if (events_.size() == most_events) {
    ++dropped_;
    return;
  }
  thread_local const int thread = gettid();
  events_.push_back({timing, description.kind, description.form, thread, description.number,
                     &*communicators_.insert(description.communicator()).first});
}

Task Trace::start(Channel world) {
  origin_ = now();
  return read_clock(world, clock_.first);
}

Task Trace::read_clock(Channel world, ClockReading& best) {
  std::array<Nanoseconds, 2> answer{};  // the time, and the origin
  if (world.rank() == 0) {
    for (int peer = 1; peer < world.size(); ++peer) {
      for (int i = 0; i < clock_round_trips; ++i) {
        co_await world.receive(peer, {});
        answer = {now(), origin_};
        co_await world.send(peer, bytes_in(answer));
      }
    }
    co_return;
  }
  for (int i = 0; i < clock_round_trips; ++i) {
    const Nanoseconds asked = now();
    co_await world.exchange(0, {}, 0, bytes_in(answer));
    const ClockReading reading = ClockReading::of(asked, answer[0], now());
    if (i == 0 || reading.error < best.error) best = reading;
  }
  origin_ = answer[1];
}

void Trace::append_call(std::string& list, int rank, std::size_t index) const {
  const Event& event = events_[index];
  const Timing& timing = event.timing;
  const auto instant = [&](const std::string& name, const char* phase, Nanoseconds time) {
    Json json = trace_event(name, phase, rank);
    json["tid"] = event.thread;
    json["ts"] = in_microseconds(clock_(time) - origin_);
    return json;
  };
  const auto slice = [&](const std::string& name, Nanoseconds from, Nanoseconds to) {
    Json json = instant(name, "X", from);
    json["dur"] = in_microseconds(clock_(to) - clock_(from));
    return json;
  };
  const std::string name = name_of(event.kind, event.form);
  // Nonblocking and persistent calls overlap, so each is a pair of async events.
  const auto async = [&](const char* phase, Nanoseconds time) {
    Json json = instant(name, phase, time);
    json["cat"] = "started";
    json["id2"]["local"] = std::to_string(index);
    return json;
  };

  const bool blocking = event.form == OPENHCOLL_BLOCKING;
  Json call = blocking ? slice(name, timing.begun, timing.ended) : async("b", timing.begun);
  call["args"] = {
      {"communicator", *event.communicator}, {"call", event.number}, {"bytes", timing.bytes}};
  append_event(list, call);
  if (!blocking) {
    append_event(list, async("e", timing.ended));
  } else if (timing.waiting != 0) {
    append_event(list, slice("waiting for rank " + std::to_string(timing.late_process),
                             timing.waiting_since, timing.waiting_since + timing.waiting));
  }
}

std::string Trace::text_of_rank(int rank, const std::string& host) const {
  Json process = trace_event("process_name", "M", rank);
  process["args"] = {
      {"name", "rank " + std::to_string(rank) + " on " + printable(host)},
      {"clock_error_us", in_microseconds(std::max(clock_.first.error, clock_.last.error))}};
  std::string list;
  append_event(list, process);
  for (std::size_t i = 0; i < events_.size(); ++i) append_call(list, rank, i);
  return list;
}

void Trace::write_own(int rank, const std::string& host) const {
  std::string path = path_;
  if (rank != 0) path.insert(path.rfind('.'), ".rank" + std::to_string(rank));
  write_report("HCOLL_TRACE", path,
               std::string(head_of_file) + text_of_rank(rank, host) + "\n]}\n");
}

Task Trace::write(Channel world, std::string host) {
  co_await read_clock(world, clock_.last);
  std::string text = text_of_rank(world.rank(), host);
  std::array<std::uint64_t, 2> header{text.size(), dropped_};
  if (world.rank() != 0) {
    co_await world.receive(0, {});
    co_await world.send(0, bytes_in(header));
    co_await world.send(0, std::as_bytes(std::span(text)));
    co_return;
  }

  std::ofstream file(path_);
  int error = 0;
  const auto append = [&](std::string_view before, std::string_view more) {
    if (file) file << before << more << std::flush;
    if (!file && error == 0) error = errno;
  };
  append(head_of_file, text);
  for (int peer = 1; peer < world.size(); ++peer) {
    co_await world.exchange(peer, {}, peer, bytes_in(header));
    text.resize(header[0]);
    dropped_ += header[1];
    co_await world.receive(peer, std::as_writable_bytes(std::span(text)));
    append(",\n", text);
  }
  append("\n", "]}\n");
  if (!file) {
    log_line("HCOLL_TRACE: cannot write " + path_ + " (" + std::strerror(error) + ")");
  } else if (dropped_ != 0) {
    log_line("HCOLL_TRACE: only the first " + std::to_string(most_events) +
             " calls of each rank are in the trace; " + std::to_string(dropped_) +
             " were left out");
  }
}

}  // namespace openhcoll
