#pragma once

namespace openhcoll {

/// A first-in, first-out list that links its items through their own `next` member, so it never
/// allocates. An item is in at most one queue, which does not own it.
template <typename T>
class Queue {
 public:
  bool empty() const { return first_ == nullptr; }
  T* front() const { return first_; }

  void push(T& item) {
    item.next = nullptr;
    (first_ != nullptr ? last_->next : first_) = &item;
    last_ = &item;
  }

  /// The oldest item, removed; null if there is none.
  T* pop() {
    T* item = first_;
    if (item != nullptr) first_ = item->next;
    return item;
  }

  template <typename Predicate>
  T* find(Predicate matches) const {
    T* item = first_;
    while (item != nullptr && !matches(*item)) item = item->next;
    return item;
  }

  /// The oldest item that matches, removed; null if there is none.
  template <typename Predicate>
  T* extract(Predicate matches) {
    for (T *item = first_, *before = nullptr; item != nullptr; before = item, item = item->next) {
      if (!matches(*item)) continue;
      (before != nullptr ? before->next : first_) = item->next;
      if (item == last_) last_ = before;
      return item;
    }
    return nullptr;
  }

  void remove(const T& item) {
    extract([&](const T& other) { return &other == &item; });
  }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
};

}  // namespace openhcoll
