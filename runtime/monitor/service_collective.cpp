#include "runtime/monitor/service_collective.hpp"

#include "base/json_sum.hpp"

namespace openhcoll {

Task ServiceCollective::sum(std::string& json) const {
  nlohmann::json total = nlohmann::json::parse(json);
  std::uint64_t bytes = 0;
  for (const int child : tree_->children) {
    co_await channel_.receive(child, bytes_in(bytes));
    json.resize(bytes);
    co_await channel_.receive(child, std::as_writable_bytes(std::span(json)));
    add_up(total, nlohmann::json::parse(json));
  }
  json = total.dump();
  bytes = json.size();
  if (tree_->parent == nobody) co_return;
  co_await channel_.send(tree_->parent, bytes_in(bytes));
  co_await channel_.send(tree_->parent, std::as_bytes(std::span(json)));
}

}  // namespace openhcoll
