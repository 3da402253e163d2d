#include "runtime/core/runtime.hpp"

#include <numeric>

#include "hierarchy/job_map.hpp"
#include "kernels/instruction_set.hpp"
#include "runtime/bootstrap/collective_status.hpp"
#include "runtime/bootstrap/switch_level.hpp"
#include "runtime/bootstrap/thread_setup.hpp"
#include "runtime/bootstrap/wire_up.hpp"
#include "runtime/core/context.hpp"
#include "runtime/core/services.hpp"
#include "runtime/monitor/diagnosis.hpp"
#include "runtime/monitor/report_file.hpp"

namespace openhcoll {
namespace {

std::vector<int> all_processes(const Host& host) {
  std::vector<int> processes(host.size());
  std::iota(processes.begin(), processes.end(), 0);
  return processes;
}

std::string describe_transports(const JobSummary& job) {
  std::string text = std::string(name_of(best_instruction_set())) + " kernels";
  if (job.shared_memory) text += ", shared memory";
  if (job.single_copy) text += ", single copies";
  if (job.shared_heap) text += ", shared heap";
  if (!job.network_name.empty())
    text += ", " + (job.network == "host" ? "the host's messages"
                                          : job.network_name + " over " + job.network);
  return text;
}

}  // namespace

Runtime::Runtime(Host host, const Agreement& agreement)
    : host_(std::move(host)),
      settings_(agreement.settings),
      localities_(agreement.localities),
      conditions_(agreement.conditions),
      node_of_process_(assign_nodes(localities_, settings_.virtual_nodes.count,
                                    settings_.virtual_nodes.node_of_rank)),
      switches_(find_switches(host_, agreement, node_of_process_)),
      next_identity_{agreement.job + 1 + host_.rank(), 0},
      next_service_tag_(Tag{agreement.job, 3}.descendant()),
      finalize_tag_(Tag{agreement.job, 1}.descendant()) {
  for (std::string* file :
       {&settings_.statistics_file, &settings_.trace_file, &settings_.recording_file}) {
    if (!file->empty()) *file = report_path(*file, settings_, agreement.job);
  }
  const Layout layout = layout_of(all_processes(host_), host_.rank());
  Wiring wiring = wire_up(host_, agreement, layout);
  summary_ = {.adapter = host_.name(),
              .ranks = layout.size(),
              .nodes = layout.node_count(),
              .shared_memory = wiring.transports.node != nullptr,
              .single_copy = wiring.single_copy,
              .shared_heap = wiring.shared_heap,
              .network_name = std::string(wiring.network_name),
              .network = wiring.network_transports};
  slot_bytes_ = wiring.slot_bytes;
  longest_eager_ = wiring.longest_eager;
  conditions_.tcp = includes_tcp(summary_.network);
  if (!start_threads(std::move(wiring))) return;
  bind_threads(*engine_, failure_detector_.get(), host_, settings_, localities_);
  start_wanted_services(agreement.job);
  // HCOLL_CHECK must see a call before anything depends on its arguments.
  if (settings_.gpu_threshold != Range::no_limit && !settings_.check) {
    look_for_gpu_driver();
    has_gpus_for_host_ = job_has_gpus_for_host(host_);
  }

  const Tag identity = Tag{agreement.job, 0}.descendant();
  world_ = &adopt(std::make_unique<Context>(*this, host_.table().world,
                                            Membership{host_.size(), host_.rank()}, identity));
  world_->find_members(all_processes(host_));
  if (Diagnosis::is_wanted(settings_)) {
    diagnosis_ =
        std::make_unique<Diagnosis>(ProcessView{*engine_, host_, settings_, localities_},
                                    view_of(make_group(all_processes(host_), host_.rank())),
                                    Tag{agreement.job, 2}.descendant());
  }

  if (settings_.verbose > 0 && host_.rank() == 0) {
    const std::string& tree = description();
    log_line("version " OPENHCOLL_VERSION ", adapter " + host_.name() + ", " +
             describe_transports(summary_) + "\n" + tree.substr(0, tree.size() - 1));
  }
  prepare_reports();
}

bool Runtime::start_threads(Wiring wiring) {
  // Kept after a failure until no rank polls, or a peer's network would report this one as lost.
  const std::shared_ptr<Network> network = wiring.transports.network;
  // The host may know of ranks on the same cores that no binding shows, as in containers. Timing a
  // yield cannot be trusted to find them: the scheduler often hands the core straight back.
  const bool may_share_cores = conditions_.shared_cores || host_.table().yields_when_idle != 0;
  CollectiveStatus status(host_);
  status.run([&] {
    engine_ = std::make_unique<Engine>(
        std::move(wiring.transports),
        Engine::Options{
            .spins = may_share_cores ? 0 : settings_.spins_before_yield,
            .host_has_hook = host_.table().drives_runtime != 0,
            .progress = progress_mode(host_, settings_),
            .drive_host = [this] { host_.progress(); },
            .fatal = [this](const std::string& why) { host_.fatal(why, Host::Thread::ours); }});
    if (!settings_.dead_peer_grace || (!network && !wiring.liveness)) return;
    failure_detector_ = std::make_unique<FailureDetector>(
        FailureDetector::Resources{*engine_, network.get(), wiring.liveness}, localities_,
        host_.rank(), std::chrono::seconds(*settings_.dead_peer_grace));
  });
  status.compare();
  status.warn("the whole job runs without OpenHcoll");
  if (!status.failed_anywhere()) return true;
  failure_detector_.reset();
  engine_.reset();
  host_.barrier();
  return false;
}

void Runtime::start_wanted_services(std::uint64_t job) {
  if (summary_.nodes == 1 || engine_->network() == nullptr) {
    start_services(host_, nullptr, settings_);
    return;
  }
  const std::shared_ptr<Group> everyone = make_group(all_processes(host_), host_.rank());
  const auto start_allgather = [this, everyone](ConstBytes mine, std::byte* all) {
    next_service_tag_ = next_service_tag_.of_operation(1);
    const auto operation = std::make_shared<Operation>(*engine_, next_service_tag_);
    const Engine::Lock held = engine_->lock();
    const Call call{.send = mine.data(),
                    .receive = all,
                    .bytes = mine.size(),
                    .receive_blocks = Blocks::equal(mine.size()),
                    .patterns = &everyone->patterns};
    const Plan& plan =
        everyone->plans.choose(OPENHCOLL_ALLGATHER, {.internal = true}, mine.size()).plan;
    engine_->start(*operation, plan.run(Team(*operation, everyone->layout), call),
                   {.calls_host = true});
    return [this, operation, round = std::uint64_t{0}]() mutable {
      Engine::Lock polling = engine_->lock();
      const bool moved = engine_->poll();
      const bool is_done = operation->done();
      polling.unlock();
      if (!moved && !is_done) engine_->idle(round++);
      return is_done;
    };
  };
  JobStart start{everyone->layout, job, is_concurrent(), settings_.multicast_interface, {},
                 start_allgather};
  Settings with_services = settings_;
  services_ = start_services(host_, &start, with_services);
  replace_rules(std::move(with_services.rules));
  for (const std::shared_ptr<Service>& service : services_) {
    if (service->needs_polls()) engine_->poll_in_background([service] { service->poll(); });
  }
}

Runtime::~Runtime() = default;

void Runtime::finalize() {
  report_at_finalize();
  for (const std::shared_ptr<Service>& service : services_) service->stop();
  engine_->send_backlog();
  if (engine_->network() == nullptr) return;
  // The barriers use our own transports: by now the host MPI may be unable to move a message.
  // After the first no peer needs our data. The second travels on connections that are
  // complete and quiet, so nobody needs an answer from a rank that has passed it.
  engine_->begin_leaving();
  const std::shared_ptr<Group> everyone = make_group(all_processes(host_), host_.rank());
  run_internally(*everyone, finalize_tag_, OPENHCOLL_BARRIER, {});
  if (failure_detector_) failure_detector_->expect_departures();
  {
    const Engine::Lock held = engine_->lock();
    engine_->network()->flush();
  }
  run_internally(*everyone, finalize_tag_.of_operation(1), OPENHCOLL_BARRIER, {});
  engine_->disconnect();
}

void Runtime::run_internally(Group& group, Tag tag, Kind kind, Call call) {
  Operation operation(*engine_, tag);
  Engine::Lock held = engine_->lock();
  const Plan& plan = group.plans.choose(kind, {.internal = true}, call.bytes).plan;
  call.patterns = &group.patterns;
  engine_->run(operation, plan.run(Team(operation, group.layout), call), held);
}

const std::string& Runtime::description() {
  const Engine::Lock held = engine_->lock();
  if (description_.empty()) {
    description_ =
        describe_hierarchy(layout_of(all_processes(host_), host_.rank()), localities_, switches_);
  }
  return description_;
}

void Runtime::replace_rules(Rules rules) {
  const Engine::Lock held = engine_->lock();
  settings_.rules = std::move(rules);
  for (auto& [shape, cache] : plan_caches_) cache.clear();
}

Context& Runtime::adopt(std::unique_ptr<Context> context) {
  const Engine::Lock held = engine_->lock();
  Context& adopted = *context;
  contexts_.emplace(&adopted, std::move(context));
  return adopted;
}

void Runtime::destroy(Context& context) {
  if (&context == world_) return;
  const Engine::Lock held = engine_->lock();
  context.hand_over_recording();
  contexts_.erase(&context);
}

Layout Runtime::layout_of(std::vector<int> processes, int rank) const {
  return {std::move(processes), rank, node_of_process_,
          settings_.levels_below_node ? &localities_ : nullptr, switches_.of_node};
}

std::shared_ptr<Group> Runtime::make_group(std::vector<int> processes, int rank) {
  if (const Engine::Lock held = engine_->lock(); auto known = groups_.find(processes)) return known;
  const auto is_outside_job = [&](int process) { return process < 0 || process >= host_.size(); };
  if (std::ranges::any_of(processes, is_outside_job)) return nullptr;
  const bool shares_memory =
      std::ranges::all_of(processes, [&](int process) { return engine_->peer_of(process) >= 0; });
  if (!shares_memory && processes.size() > 1 && engine_->network() == nullptr) return nullptr;

  Layout layout = layout_of(std::move(processes), rank);
  const Shape shape = layout.shape();
  const bool announce = settings_.verbose > 1 && host_.rank() == 0;
  const Engine::Lock held = engine_->lock();
  const auto cache = plan_caches_.try_emplace(
      {shape.ranks, shape.nodes, shape.most_per_node, shape.on_my_node, shape.consecutive,
       shape.switches},
      settings_.rules, shape, statistics_,
      PlanCache::Options{conditions_, slot_bytes_, longest_eager_, announce});
  auto group = std::make_shared<Group>(*engine_, std::move(layout), cache.first->second);
  groups_.add(group);
  return group;
}

Tag Runtime::new_identity() {
  const Engine::Lock held = engine_->lock();
  next_identity_ = next_identity_.of_operation(1);
  return next_identity_.descendant();
}

}  // namespace openhcoll
