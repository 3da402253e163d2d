#include "progress/ucx/worker.hpp"

#include <sched.h>

#include <chrono>
#include <cstring>
#include <deque>
#include <stdexcept>

#include "progress/ucx/context.hpp"

namespace openhcoll::ucx {
namespace {

constexpr unsigned message_id = 0;
/// A notice is a header alone: the number of a lost process, or `nobody` in a heartbeat.
constexpr unsigned notice_id = 1;
constexpr std::int32_t nobody = -1;

constexpr std::chrono::seconds longest_goodbye{3};

void set_handler(ucp_worker_h worker, unsigned id, ucp_am_recv_callback_t callback,
                 void* argument) {
  const ucp_am_handler_param_t handler{
      .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                    UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
      .id = id,
      .flags = UCP_AM_FLAG_WHOLE_MSG,
      .cb = callback,
      .arg = argument};
  check(ucp_worker_set_am_recv_handler(worker, &handler), "listening on UCX");
}

/// `process` stays in place. A notice that fails needs no report: its connection breaks.
void send_notice(ucp_ep_h to, const std::int32_t& process) {
  const ucp_request_param_t eagerly{.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                    .flags = UCP_AM_SEND_FLAG_EAGER};
  void* request = ucp_am_send_nbx(to, notice_id, &process, sizeof process, nullptr, 0, &eagerly);
  if (UCS_PTR_IS_PTR(request)) ucp_request_free(request);
}

}  // namespace

struct Worker::State {
  struct Connection {
    State* state;
    int process;
    ucp_ep_h endpoint = nullptr;
  };

  explicit State(const Options& options) : context(options) {}

  Context context;
  ucp_worker_h worker = nullptr;
  int events = -1;
  std::deque<Connection> connections;
  ucs_status_t failure = UCS_OK;  // seen in a callback, where nothing may be thrown
  std::int32_t lost = nobody;
  std::int32_t spread = nobody;
  bool is_watched = false;

  std::uint32_t protocol_for(std::size_t bytes, bool synchronous) const {
    const std::size_t rendezvous_threshold = context.rendezvous_threshold();
    if (synchronous) return UCP_AM_SEND_FLAG_RNDV;
    if (rendezvous_threshold == 0) return 0;
    return bytes < rendezvous_threshold ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV;
  }

  ~State() {
    if (worker != nullptr) ucp_worker_destroy(worker);
  }

  void fail(ucs_status_t status, const char* action) const {
    if (is_watched && lost != nobody) return;
    const std::string cause =
        lost == nobody ? "" : "rank " + std::to_string(lost) + " has died or cannot be reached; ";
    throw std::runtime_error(cause + action + ": " + ucs_status_string(status));
  }

  /// Frees the requests, finished or not.
  void wait_briefly(const std::vector<void*>& requests) const {
    const auto deadline = std::chrono::steady_clock::now() + longest_goodbye;
    for (void* request : requests) {
      if (!UCS_PTR_IS_PTR(request)) continue;
      while (ucp_request_check_status(request) == UCS_INPROGRESS &&
             std::chrono::steady_clock::now() < deadline) {
        if (ucp_worker_progress(worker) == 0) sched_yield();
      }
      ucp_request_free(request);
    }
  }

  void note_loss(std::int32_t process) {
    if (lost == nobody) lost = process;
  }

  static void on_broken(void* argument, ucp_ep_h /*endpoint*/, ucs_status_t /*status*/) noexcept {
    const auto& connection = *static_cast<Connection*>(argument);
    connection.state->note_loss(connection.process);
  }

  static ucs_status_t on_notice(void* argument, const void* header, std::size_t /*header_bytes*/,
                                void* /*data*/, std::size_t /*bytes*/,
                                const ucp_am_recv_param_t* /*parameters*/) noexcept {
    std::int32_t process = nobody;
    std::memcpy(&process, header, sizeof process);
    static_cast<State*>(argument)->note_loss(process);
    return UCS_OK;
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

Worker::Worker(const Options& options) {
  const QuietLog quiet;
  state_ = std::make_unique<State>(options);
  const ucp_worker_params_t threading{.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                      .thread_mode = UCS_THREAD_MODE_SERIALIZED};
  check(ucp_worker_create(state_->context.handle(), &threading, &state_->worker),
        "creating a UCX worker");
  set_handler(state_->worker, notice_id, State::on_notice, state_.get());
  if (options.wakes_sleeper) {
    check(ucp_worker_get_efd(state_->worker, &state_->events), "asking UCX for its events");
  }
}

Worker::~Worker() {
  const QuietLog quiet;  // about what was on its way to a peer that has left
  state_.reset();
}

std::vector<std::byte> Worker::address() const {
  ucp_worker_attr_t attributes{.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
  check(ucp_worker_query(state_->worker, &attributes), "asking UCX for its address");
  const auto* first = reinterpret_cast<const std::byte*>(attributes.address);
  std::vector<std::byte> bytes(first, first + attributes.address_length);
  ucp_worker_release_address(state_->worker, attributes.address);
  return bytes;
}

void Worker::listen(Listener& listener) {
  set_handler(state_->worker, message_id, State::on_active_message, &listener);
}

// UCX calls the handler without UCP_ERR_HANDLING_MODE_PEER too, which would cost transports and
// protocols.
Worker::Endpoint Worker::connect(int process, const std::byte* address) {
  const QuietLog quiet;
  State::Connection& connection =
      state_->connections.emplace_back(State::Connection{state_.get(), process});
  const ucp_ep_params_t peer{
      .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER,
      .address = reinterpret_cast<const ucp_address_t*>(address),
      .err_handler = {State::on_broken, &connection}};
  const ucs_status_t status = ucp_ep_create(state_->worker, &peer, &connection.endpoint);
  if (status != UCS_OK) state_->connections.pop_back();
  check(status, ("connecting to rank " + std::to_string(process) + " over UCX").c_str());
  return state_->connections.back().endpoint;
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

bool Worker::send_at_once(Endpoint to, ConstBytes header, ConstBytes payload) {
  const ucp_request_param_t parameters{
      .op_attr_mask = UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL | UCP_OP_ATTR_FIELD_FLAGS,
      .flags = state_->protocol_for(payload.size(), false)};
  return ucp_am_send_nbx(static_cast<ucp_ep_h>(to), message_id, header.data(), header.size(),
                         payload.data(), payload.size(), &parameters) == nullptr;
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
  if (UCS_PTR_IS_ERR(request)) state_->fail(UCS_PTR_STATUS(request), action);
}

void Worker::drop(Remote payload) { ucp_am_data_release(state_->worker, payload); }

bool Worker::poll() {
  const bool moved = ucp_worker_progress(state_->worker) != 0;
  if (state_->failure != UCS_OK) state_->fail(state_->failure, "a transfer over UCX failed");
  return moved;
}

int Worker::events() const { return state_->events; }

bool Worker::arm() { return state_->events >= 0 && ucp_worker_arm(state_->worker) == UCS_OK; }

void Worker::send_heartbeat(Endpoint to) { send_notice(static_cast<ucp_ep_h>(to), nobody); }

void Worker::spread_loss(int process) {
  if (state_->spread != nobody) return;
  state_->spread = process;
  for (const State::Connection& connection : state_->connections) {
    if (connection.process != process) send_notice(connection.endpoint, state_->spread);
  }
}

std::optional<int> Worker::lost_process() const {
  return state_->lost == nobody ? std::nullopt : std::optional(state_->lost);
}

void Worker::leave_losses_to_watch() { state_->is_watched = true; }

void Worker::flush() {
  const ucp_request_param_t plainly{};
  state_->wait_briefly({ucp_worker_flush_nbx(state_->worker, &plainly)});
}

void Worker::disconnect() {
  const QuietLog quiet;
  const ucp_request_param_t flush_first{};
  std::vector<void*> closing;
  for (const State::Connection& connection : state_->connections) {
    closing.push_back(ucp_ep_close_nbx(connection.endpoint, &flush_first));
  }
  state_->wait_briefly(closing);
  state_->connections.clear();
}

}  // namespace openhcoll::ucx
