#include "progress/ucx/worker.hpp"

#include <sched.h>
#include <ucp/api/ucp.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace openhcoll::ucx {
namespace {

constexpr unsigned message_id = 0;
/// UCX reads OPENHCOLL_UCX_* on top of UCX_*, for this context alone.
constexpr const char* variable_prefix = "OPENHCOLL";

/// Over TCP, every fragment costs system calls and a rendezvous costs two round trips. UCX's own
/// 8 KiB segments make a 32 KiB exchange several times slower than these.
constexpr std::size_t tcp_longest_eager = 256 * kib;
constexpr std::size_t tcp_segment = tcp_longest_eager + 1 * kib;

void check(ucs_status_t status, const char* action) {
  if (status == UCS_OK) return;
  throw std::runtime_error(std::string(action) + ": " + ucs_status_string(status));
}

bool user_has_set(const std::string& name) {
  return std::getenv(("UCX_" + name).c_str()) != nullptr ||
         std::getenv((variable_prefix + ("_UCX_" + name)).c_str()) != nullptr;
}

/// From 1.17 on, a transport's setting goes by its full name.
std::string name_of_tcp_setting(const std::string& name) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return major > 1 || minor >= 17 ? "TCP_" + name : name;
}

ucp_context_h open_context(const std::string& devices, bool with_long_tcp_segments) {
  ucp_config_t* read = nullptr;
  check(ucp_config_read(variable_prefix, nullptr, &read), "reading UCX's settings");
  const std::unique_ptr<ucp_config_t, void (*)(ucp_config_t*)> config(read, ucp_config_release);
  const auto set = [&](const std::string& name, const std::string& value) {
    check(ucp_config_modify(config.get(), name.c_str(), value.c_str()), name.c_str());
  };
  if (!devices.empty()) set("NET_DEVICES", devices);
  if (with_long_tcp_segments) {
    set(name_of_tcp_setting("TX_SEG_SIZE"), std::to_string(tcp_segment));
    set(name_of_tcp_setting("RX_SEG_SIZE"), std::to_string(tcp_segment));
  }

  const ucp_params_t features{.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_AM};
  ucp_context_h context = nullptr;
  check(ucp_init(&features, config.get(), &context), "starting UCX");
  return context;
}

struct Networks {
  bool tcp = false;
  bool rdma = false;
};

/// UCX tells which transports a context has only in its printed description.
Networks networks_of(ucp_context_h context) {
  char* text = nullptr;
  std::size_t length = 0;
  FILE* stream = open_memstream(&text, &length);
  if (stream == nullptr) throw std::bad_alloc();
  ucp_context_print_info(context, stream);
  std::fclose(stream);
  const auto mentions = [&](const char* name) { return std::strstr(text, name) != nullptr; };
  const Networks found{mentions(" tcp/"), mentions(" rc_") || mentions(" dc_") ||
                                              mentions(" ud_") || mentions(" srd/")};
  std::free(text);
  return found;
}

}  // namespace

struct Worker::State {
  ucp_context_h context = nullptr;
  ucp_worker_h worker = nullptr;
  std::vector<ucp_ep_h> endpoints;
  std::size_t rendezvous_threshold = 0;  // 0 leaves it to UCX
  ucs_status_t failure = UCS_OK;         // seen in a callback, where nothing may be thrown

  std::uint32_t protocol_for(std::size_t bytes, bool synchronous) const {
    if (synchronous) return UCP_AM_SEND_FLAG_RNDV;
    if (rendezvous_threshold == 0) return 0;
    return bytes < rendezvous_threshold ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV;
  }

  ~State() {
    if (worker != nullptr) ucp_worker_destroy(worker);
    if (context != nullptr) ucp_cleanup(context);
  }

  static void on_request_done(void* request, ucs_status_t status, void* user_data) noexcept {
    auto& completion = *static_cast<Completion*>(user_data);
    ucp_request_free(request);
    if (status == UCS_OK) {
      completion.on_complete();
    } else {
      completion.worker_->state_->failure = status;
    }
  }

  static ucs_status_t on_active_message(void* argument, const void* header,
                                        std::size_t header_bytes, void* data, std::size_t bytes,
                                        const ucp_am_recv_param_t* parameters) noexcept {
    auto& listener = *static_cast<Listener*>(argument);
    const ConstBytes head(static_cast<const std::byte*>(header), header_bytes);
    if ((parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0) {
      listener.on_announcement(head, data, bytes);
      return UCS_INPROGRESS;
    }
    listener.on_message(head, {static_cast<const std::byte*>(data), bytes});
    return UCS_OK;
  }
};

bool Worker::user_has_set_tcp_segments() {
  return user_has_set("TCP_TX_SEG_SIZE") || user_has_set("TCP_RX_SEG_SIZE");
}

Worker::Worker(const Options& options) : state_(std::make_unique<State>()) {
  const bool tune_tcp = options.long_tcp_segments;
  state_->context = open_context(options.devices, tune_tcp);
  const Networks networks = networks_of(state_->context);
  if (tune_tcp && !networks.tcp) {  // the worker would warn of settings that nothing uses
    ucp_cleanup(std::exchange(state_->context, nullptr));
    state_->context = open_context(options.devices, false);
  }

  state_->rendezvous_threshold = options.rendezvous_threshold;
  if (options.rendezvous_threshold == 0 && tune_tcp && networks.tcp && !networks.rdma &&
      !user_has_set("RNDV_THRESH")) {
    state_->rendezvous_threshold = tcp_longest_eager + 1;
  }

  const ucp_worker_params_t threading{.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                      .thread_mode = UCS_THREAD_MODE_SERIALIZED};
  check(ucp_worker_create(state_->context, &threading, &state_->worker), "creating a UCX worker");
}

Worker::~Worker() = default;

std::vector<std::byte> Worker::address() const {
  ucp_worker_attr_t attributes{.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
  check(ucp_worker_query(state_->worker, &attributes), "asking UCX for its address");
  const auto* first = reinterpret_cast<const std::byte*>(attributes.address);
  std::vector<std::byte> bytes(first, first + attributes.address_length);
  ucp_worker_release_address(state_->worker, attributes.address);
  return bytes;
}

void Worker::listen(Listener& listener) {
  const ucp_am_handler_param_t handler{
      .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                    UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
      .id = message_id,
      .flags = UCP_AM_FLAG_WHOLE_MSG,
      .cb = State::on_active_message,
      .arg = &listener};
  check(ucp_worker_set_am_recv_handler(state_->worker, &handler), "listening on UCX");
}

Worker::Endpoint Worker::connect(const std::byte* address) {
  const ucp_ep_params_t peer{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                             .address = reinterpret_cast<const ucp_address_t*>(address)};
  ucp_ep_h endpoint = nullptr;
  check(ucp_ep_create(state_->worker, &peer, &endpoint), "connecting to a peer over UCX");
  state_->endpoints.push_back(endpoint);
  return endpoint;
}

void Worker::send(Endpoint to, ConstBytes header, ConstBytes payload, bool synchronous,
                  Completion& completion) {
  completion.worker_ = this;
  const ucp_request_param_t parameters{
      .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                      UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_MEMORY_TYPE,
      .flags = state_->protocol_for(payload.size(), synchronous),
      .cb = {.send = State::on_request_done},
      .user_data = &completion,
      .memory_type = UCS_MEMORY_TYPE_HOST};
  track(ucp_am_send_nbx(static_cast<ucp_ep_h>(to), message_id, header.data(), header.size(),
                        payload.data(), payload.size(), &parameters),
        completion, "sending over UCX");
}

void Worker::fetch(Remote payload, Bytes into, Completion& completion) {
  completion.worker_ = this;
  const auto on_fetched = [](void* request, ucs_status_t status, std::size_t, void* user_data) {
    State::on_request_done(request, status, user_data);
  };
  const ucp_request_param_t parameters{.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                       UCP_OP_ATTR_FIELD_USER_DATA |
                                                       UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                       .cb = {.recv_am = on_fetched},
                                       .user_data = &completion,
                                       .memory_type = UCS_MEMORY_TYPE_HOST};
  track(ucp_am_recv_data_nbx(state_->worker, payload, into.data(), into.size(), &parameters),
        completion, "receiving over UCX");
}

/// UCX answers null for "done, and no callback", an error, or a request whose callback runs once.
void Worker::track(void* request, Completion& completion, const char* action) {
  if (request == nullptr) completion.on_complete();
  if (UCS_PTR_IS_ERR(request)) check(UCS_PTR_STATUS(request), action);
}

void Worker::drop(Remote payload) { ucp_am_data_release(state_->worker, payload); }

bool Worker::poll() {
  const bool moved = ucp_worker_progress(state_->worker) != 0;
  check(state_->failure, "a transfer over UCX failed");
  return moved;
}

void Worker::disconnect() {
  const ucp_request_param_t flush_first{};
  std::vector<void*> closing;
  for (ucp_ep_h endpoint : state_->endpoints) {
    void* request = ucp_ep_close_nbx(endpoint, &flush_first);
    if (UCS_PTR_IS_PTR(request)) closing.push_back(request);
  }
  state_->endpoints.clear();
  for (void* request : closing) {
    while (ucp_request_check_status(request) == UCS_INPROGRESS) {
      if (ucp_worker_progress(state_->worker) == 0) sched_yield();
    }
    ucp_request_free(request);
  }
}

}  // namespace openhcoll::ucx
