#include "progress/ucx/context.hpp"

#include <ucs/debug/log_def.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <stdexcept>

#include "base/text.hpp"
#include "progress/ucx/transport_list.hpp"

namespace openhcoll::ucx {
namespace {

/// UCX reads OPENHCOLL_UCX_* on top of UCX_*, for this context alone.
constexpr const char* variable_prefix = "OPENHCOLL";

std::mutex log_mutex;
int quiet_logs = 0;
thread_local std::string* first_error = nullptr;  // of this thread's QuietLog

ucs_log_func_rc_t keep_complaint(const char* /*file*/, unsigned /*line*/, const char* /*function*/,
                                 ucs_log_level_t level, const ucs_log_component_config_t* component,
                                 const char* format, va_list arguments) {
  const bool is_complaint = level == UCS_LOG_LEVEL_ERROR || level == UCS_LOG_LEVEL_WARN;
  const bool user_is_debugging = component->log_level > UCS_LOG_LEVEL_WARN;
  if (first_error == nullptr || !is_complaint || user_is_debugging) return UCS_LOG_FUNC_RC_CONTINUE;
  if (level == UCS_LOG_LEVEL_ERROR && first_error->empty()) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *first_error = printable(text.data());
  }
  return UCS_LOG_FUNC_RC_STOP;
}

bool is_set_for_us(const std::string& name) {
  return std::getenv((variable_prefix + ("_UCX_" + name)).c_str()) != nullptr;
}

bool user_has_set(const std::string& name) {
  return std::getenv(("UCX_" + name).c_str()) != nullptr || is_set_for_us(name);
}

bool ucx_is_before(unsigned minor_version) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return major == 1 && minor < minor_version;
}

/// From 1.17 on, a transport's setting goes by its full name.
std::string name_of_tcp_setting(const std::string& name) {
  return ucx_is_before(17) ? name : "TCP_" + name;
}

/// UCX tells some things only in print.
std::string printed_by(auto print) {
  char* text = nullptr;
  std::size_t length = 0;
  FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw std::bad_alloc();
  print(stream);
  std::fclose(stream);
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  return {text, length};
}

/// UCX_TLS, whether it comes from the environment or from a ucx.conf.
std::string transports_in(const ucp_config_t* config) {
  const std::string text = "\n" + printed_by([&](FILE* stream) {
                             ucp_config_print(config, stream, nullptr, UCS_CONFIG_PRINT_CONFIG);
                           });
  constexpr std::string_view key = "\nUCX_TLS=";
  const std::size_t line = text.find(key);
  if (line == std::string::npos) return "all";
  const std::size_t first = line + key.size();
  return text.substr(first, text.find('\n', first) - first);
}

bool machine_has_rdma_card() {
  std::error_code no_such_folder;
  const std::filesystem::directory_iterator cards("/sys/class/infiniband", no_such_folder);
  return cards != std::filesystem::directory_iterator();
}

ucp_context_h open_context(const Worker::Options& options) {
  ucp_config_t* read = nullptr;
  check(ucp_config_read(variable_prefix, nullptr, &read), "reading UCX's settings");
  const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config(read, ucp_config_release);
  const auto set = [&](const std::string& name, const std::string& value) {
    check(ucp_config_modify(config.get(), name.c_str(), value.c_str()), name.c_str());
  };
  if (!is_set_for_us("TLS")) {
    set("TLS", restricted_transports(transports_in(config.get()), options.may_share_memory));
  }
  if (!options.devices.empty()) set("NET_DEVICES", options.devices);
  // The registration cache tests its hooks on a System V segment, which a SIGKILL can strand.
  if (!machine_has_rdma_card() && !user_has_set("RCACHE_ENABLE")) set("RCACHE_ENABLE", "n");
  // TCP cannot get, so UCX's older protocols then send a rendezvous as plain fragments. Their own
  // choice is a put, for which the sender awaits an acknowledgement.
  if (!machine_has_rdma_card() && ucx_is_before(16) && !user_has_set("RNDV_SCHEME")) {
    set("RNDV_SCHEME", "get_zcopy");
  }
  if (options.tcp_segments != TcpSegments::left_to_user) {
    const std::string bytes = std::to_string(bytes_of(options.tcp_segments));
    set(name_of_tcp_setting("TX_SEG_SIZE"), bytes);
    set(name_of_tcp_setting("RX_SEG_SIZE"), bytes);
  }

  ucp_params_t features{.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_AM};
  if (options.wakes_sleeper) features.features |= UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  check(ucp_init(&features, config.get(), &context), "starting UCX");
  return context;
}

}  // namespace

void check(ucs_status_t status, const char* action) {
  if (status == UCS_OK) return;
  std::string why = std::string(action) + ": " + ucs_status_string(status);
  if (first_error != nullptr && !first_error->empty()) why += " (" + *first_error + ")";
  throw std::runtime_error(why);
}

QuietLog::QuietLog() {
  first_error = &first_error_;
  const std::lock_guard lock(log_mutex);
  if (quiet_logs++ == 0) ucs_log_push_handler(keep_complaint);
}

QuietLog::~QuietLog() {
  first_error = nullptr;
  const std::lock_guard lock(log_mutex);
  if (--quiet_logs == 0) ucs_log_pop_handler();
}

Context::Context(const Worker::Options& options)
    : handle_(open_context(options)), rendezvous_threshold_(options.rendezvous_threshold) {
  if (options.tcp_segments == TcpSegments::left_to_user) return;
  const std::string description =
      printed_by([&](FILE* stream) { ucp_context_print_info(handle_, stream); });
  const auto has = [&](const char* name) { return description.find(name) != std::string::npos; };
  const bool has_rdma = std::ranges::any_of(std::array{" rc_", " dc_", " ud_", " srd/"}, has);
  if (has(" tcp/") && !has_rdma && rendezvous_threshold_ == 0 && !user_has_set("RNDV_THRESH")) {
    rendezvous_threshold_ = longest_eager_over_tcp + 1;
  }
}

}  // namespace openhcoll::ucx
