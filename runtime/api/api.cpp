// The C API: handles in, statuses out, and no exception crosses it.
#include <openhcoll/openhcoll.h>

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "base/floating_point.hpp"
#include "runtime/api/claim.hpp"
#include "runtime/api/errors.hpp"
#include "runtime/buffers/arguments.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/tuning_file.hpp"
#include "runtime/core/context.hpp"

using namespace openhcoll;

namespace {

thread_local std::string last_error;
std::atomic<openhcoll_runtime*> running;

Runtime* unwrap(openhcoll_runtime* handle) { return reinterpret_cast<Runtime*>(handle); }
Context* unwrap(openhcoll_context* handle) { return reinterpret_cast<Context*>(handle); }
Request* unwrap(openhcoll_request* handle) { return reinterpret_cast<Request*>(handle); }
DeclinedRequest* unwrap(openhcoll_declined_request* handle) {
  return reinterpret_cast<DeclinedRequest*>(handle);
}
openhcoll_context* wrap(Context& context) { return reinterpret_cast<openhcoll_context*>(&context); }

const Host& host_of(const Host* host) { return *host; }
const Host& host_of(Runtime* runtime) { return runtime->host(); }
const Host& host_of(auto* part) { return part->runtime().host(); }

/// A bad argument is found before anything is done, so it can be refused. After any other failure
/// the peers would wait for ever, so that ends the job.
[[gnu::cold, gnu::noinline]] openhcoll_status status_of_exception(const Host& host) noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return refuse(error.what());
  } catch (const std::bad_alloc&) {
    host.fatal("out of memory");
  } catch (const std::exception& error) {
    host.fatal(error.what());
  } catch (...) {
    host.fatal("a callback of the host's threw an exception");
  }
}

/// Calls `action(*subject)`, and lets no exception out.
template <typename Subject, typename Action>
[[gnu::always_inline]] inline openhcoll_status guarded(Subject* subject, Action action) noexcept {
  if (subject == nullptr) return refuse("the handle is null");
  try {
    if constexpr (std::is_void_v<decltype(action(*subject))>) {
      action(*subject);
      return OPENHCOLL_OK;
    } else {
      return action(*subject);
    }
  } catch (...) {
    return status_of_exception(host_of(subject));
  }
}

template <auto make>
openhcoll_status make_request(openhcoll_context* context, const openhcoll_collective* collective,
                              openhcoll_request** request) {
  return guarded(unwrap(context), [&](Context& owner) {
    require(request != nullptr, "request is null");
    std::unique_ptr<Request> made = (owner.*make)(checked(collective, "collective"));
    if (!made) return OPENHCOLL_DECLINED;
    *request = reinterpret_cast<openhcoll_request*>(made.release());
    return OPENHCOLL_OK;
  });
}

Statistics::Calls calls_of(openhcoll_runtime* runtime) {
  Statistics::Calls calls;
  guarded(unwrap(runtime), [&](Runtime& own) {
    const Engine::Lock held = own.engine().lock();
    calls = own.statistics().handled();
  });
  return calls;
}

}  // namespace

openhcoll_status openhcoll::refuse(const char* why) {
  last_error = why;
  return OPENHCOLL_INVALID_ARGUMENT;
}

const char* openhcoll_version(void) { return OPENHCOLL_VERSION; }
const char* openhcoll_last_error(void) { return last_error.c_str(); }

int openhcoll_claim_process(const char* adapter) {
  return adapter != nullptr && claim_process(adapter) ? 1 : 0;
}

openhcoll_runtime* openhcoll_running(void) { return running; }

const char* openhcoll_host_name(openhcoll_runtime* runtime) {
  return runtime != nullptr ? unwrap(runtime)->host().name().c_str() : "";
}

openhcoll_status openhcoll_init(const openhcoll_host* host, openhcoll_runtime** runtime) try {
  require(runtime != nullptr, "runtime is null");
  *runtime = nullptr;
  const Host callbacks(host);
  const FloatingPointGuard guard;
  return guarded(&callbacks, [&](const Host& /*unused*/) {
    std::optional<Agreement> agreement = agree(callbacks);
    if (!agreement) return OPENHCOLL_DECLINED;
    auto made = std::make_unique<Runtime>(callbacks, *agreement);
    if (!made->has_started()) return OPENHCOLL_DECLINED;
    *runtime = reinterpret_cast<openhcoll_runtime*>(made.release());
    running = *runtime;
    return OPENHCOLL_OK;
  });
} catch (const InvalidArgument& error) {
  return refuse(error.what());
}

void openhcoll_finalize(openhcoll_runtime* runtime) {
  const FloatingPointGuard guard;
  guarded(unwrap(runtime), [](Runtime& ending) { ending.finalize(); });
  openhcoll_runtime* expected = runtime;
  running.compare_exchange_strong(expected, nullptr);
  delete unwrap(runtime);
}

void openhcoll_report_abort(openhcoll_runtime* runtime) {
  guarded(unwrap(runtime), [](Runtime& own) { own.report_early_end("abort"); });
}

const char* openhcoll_statistics(openhcoll_runtime* runtime) {
  const char* text = "";
  guarded(unwrap(runtime), [&](Runtime& own) { text = own.statistics_so_far().c_str(); });
  return text;
}

int openhcoll_progress(openhcoll_runtime* runtime) {
  bool moved = false;
  guarded(unwrap(runtime), [&](Runtime& own) { moved = own.engine().try_poll(); });
  return moved ? 1 : 0;
}

void openhcoll_idle(openhcoll_runtime* runtime, uint64_t idle_rounds) {
  guarded(unwrap(runtime), [&](Runtime& own) { own.engine().idle(idle_rounds); });
}

void openhcoll_count_fallback(openhcoll_runtime* runtime, openhcoll_kind kind, openhcoll_form form,
                              const char* reason) {
  guarded(unwrap(runtime), [&](Runtime& own) {
    require(static_cast<unsigned>(kind) < kind_count, "kind is unknown");
    require(static_cast<unsigned>(form) < all_forms.size(), "form is unknown");
    const Engine::Lock held = own.engine().lock();
    own.statistics().count_fallback(kind, form, reason != nullptr ? reason : "not offered");
  });
}

uint64_t openhcoll_handled_calls(openhcoll_runtime* runtime) { return calls_of(runtime).all; }
uint64_t openhcoll_fast_path_calls(openhcoll_runtime* runtime) { return calls_of(runtime).fast; }

const char* openhcoll_network(openhcoll_runtime* runtime) {
  return runtime != nullptr ? unwrap(runtime)->summary().network.c_str() : "";
}

const char* openhcoll_describe_job(openhcoll_runtime* runtime) {
  const char* text = "";
  guarded(unwrap(runtime), [&](Runtime& own) { text = own.description().c_str(); });
  return text;
}

openhcoll_status openhcoll_replace_rules(openhcoll_runtime* runtime, const char* tuning_text) {
  return guarded(unwrap(runtime), [&](Runtime& own) {
    require(tuning_text != nullptr, "tuning_text is null");
    require(own.active_requests == 0 && own.prepared_requests == 0,
            "a request still follows the present rules");
    try {
      own.replace_rules(TuningFile::parse(tuning_text, "tuning_text").generic);
    } catch (const ConfigError& error) {
      return refuse(error.what());
    }
    return OPENHCOLL_OK;
  });
}

openhcoll_context* openhcoll_world(openhcoll_runtime* runtime) {
  return runtime != nullptr ? wrap(unwrap(runtime)->world()) : nullptr;
}

openhcoll_status openhcoll_context_create(openhcoll_runtime* runtime, const openhcoll_group* group,
                                          openhcoll_context** context) {
  return guarded(unwrap(runtime), [&](Runtime& own) {
    const openhcoll_group given = completed(checked(group, "group"));
    require(context != nullptr, "context is null");
    require(given.rank >= 0 && given.rank < given.size, "group.rank is outside the group");
    require(given.remote_size >= 0, "group.remote_size is negative");
    std::optional<Tag> identity;
    if (given.identity != nullptr) identity = Tag{given.identity->high, given.identity->low};
    *context = wrap(own.adopt(std::make_unique<Context>(
        own, given.handle, Membership{given.size, given.rank, given.remote_size}, identity)));
  });
}

openhcoll_status openhcoll_context_derive_identity(openhcoll_context* parent,
                                                   openhcoll_identity* identity) {
  return guarded(unwrap(parent), [&](Context& source) {
    require(identity != nullptr, "identity is null");
    const std::optional<Tag> derived = source.derive_identity();
    if (!derived) return OPENHCOLL_DECLINED;
    *identity = {derived->high, derived->low};
    return OPENHCOLL_OK;
  });
}

openhcoll_status openhcoll_context_duplicate(openhcoll_context* parent, void* handle,
                                             openhcoll_context** context) {
  return guarded(unwrap(parent), [&](Context& source) {
    require(context != nullptr, "context is null");
    *context = wrap(source.runtime().adopt(source.duplicate(handle)));
  });
}

void openhcoll_context_destroy(openhcoll_context* context) {
  guarded(unwrap(context), [](Context& ending) { ending.runtime().destroy(ending); });
}

openhcoll_status openhcoll_context_identify(openhcoll_context* context) {
  return guarded(unwrap(context), [](Context& own) { own.identify(); });
}

openhcoll_status openhcoll_run(openhcoll_context* context, const openhcoll_collective* collective) {
  return guarded(unwrap(context),
                 [&](Context& owner) { return owner.run(checked(collective, "collective")); });
}

void openhcoll_end_declined_call(openhcoll_context* context) {
  guarded(unwrap(context), [](Context& owner) { owner.end_host_call(); });
}

openhcoll_status openhcoll_start(openhcoll_context* context, const openhcoll_collective* collective,
                                 openhcoll_request** request) {
  return make_request<&Context::start>(context, collective, request);
}

openhcoll_status openhcoll_prepare(openhcoll_context* context,
                                   const openhcoll_collective* collective,
                                   openhcoll_request** request) {
  return make_request<&Context::prepare>(context, collective, request);
}

openhcoll_status openhcoll_restart(openhcoll_request* request) {
  return guarded(unwrap(request), [](Request& prepared) {
    require(prepared.form() == OPENHCOLL_PERSISTENT, "the request is not persistent");
    require(!prepared.active(), "the request is still active");
    static_cast<StagedRequest&>(prepared).start();  // NOLINT(*-static-cast-downcast): by its form
  });
}

openhcoll_status openhcoll_peek(openhcoll_request* request) {
  return guarded(unwrap(request), [](Request& own) { return own.peek(); });
}

openhcoll_status openhcoll_test(openhcoll_request* request) {
  return guarded(unwrap(request), [](Request& own) { return own.test(); });
}

openhcoll_status openhcoll_wait(openhcoll_request* request) {
  return guarded(unwrap(request), [](Request& own) { return own.wait(); });
}

openhcoll_status openhcoll_watch(openhcoll_request* request, void* watcher) {
  return guarded(unwrap(request), [&](Request& own) {
    require(watcher != nullptr, "watcher is null");
    own.watch(watcher);
  });
}

void* openhcoll_take_finished(openhcoll_runtime* runtime) {
  void* watcher = nullptr;
  guarded(unwrap(runtime), [&](Runtime& own) {
    if (void* request = own.engine().take_finished()) {
      watcher = static_cast<Request*>(request)->conclude_for_watcher();
    }
  });
  return watcher;
}

void openhcoll_request_free(openhcoll_request* request) {
  openhcoll_wait(request);
  if (request != nullptr && unwrap(request)->form() == OPENHCOLL_PERSISTENT) {
    --unwrap(request)->runtime().prepared_requests;
  }
  delete unwrap(request);
}

int openhcoll_times_declined_calls(openhcoll_runtime* runtime) {
  return runtime != nullptr && unwrap(runtime)->watches_host_calls() ? 1 : 0;
}

openhcoll_declined_request* openhcoll_end_declined_start(openhcoll_context* context) {
  DeclinedRequest* request = nullptr;
  guarded(unwrap(context), [&](Context& owner) { request = owner.end_host_start().release(); });
  return reinterpret_cast<openhcoll_declined_request*>(request);
}

void openhcoll_declined_request_enter(openhcoll_declined_request* request,
                                      openhcoll_activity activity) {
  guarded(unwrap(request), [&](DeclinedRequest& own) { own.enter(activity); });
}

void openhcoll_declined_request_leave(openhcoll_declined_request* request, int is_complete,
                                      int requests) {
  guarded(unwrap(request), [&](DeclinedRequest& own) { own.leave(is_complete != 0, requests); });
}

void openhcoll_declined_request_free(openhcoll_declined_request* request) {
  delete unwrap(request);
}
