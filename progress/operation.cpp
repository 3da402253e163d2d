#include "progress/operation.hpp"

#include <utility>

namespace openhcoll {

void Operation::start(Task task) {
  truncated_ = false;
  task_ = std::move(task);
  task_.start();
}

bool Operation::run_ready() {
  while (true) {
    if (Transfer* transfer = to_combine_.pop()) {
      transfer->combine.apply(transfer->data.data(), transfer->landing.data(), 0, transfer->moved);
      retire(*transfer);
    } else if (const Pending* pending = ready_.pop()) {
      pending->waiter_.resume();
    } else {
      return true;
    }
  }
}

void Operation::take_completed(Transfer& transfer) {
  if (transfer.landing.data() != nullptr) {
    to_combine_.push(transfer);
  } else {
    retire(transfer);
  }
}

void Operation::retire(Transfer& transfer) {
  Pending& pending = *transfer.pending;
  delete &transfer;
  if (--pending.in_flight_ == pending.wake_at_) {
    pending.wake_at_ = -1;
    ready_.push(pending);
  }
}

}  // namespace openhcoll
