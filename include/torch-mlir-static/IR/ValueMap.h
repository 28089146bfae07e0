// A table by value, for the one that is asked about every operand. On a large function,
// `std::unordered_map` spends most of its time on cache misses and on freeing its nodes.
#pragma once

#include "torch-mlir-static/IR/Core.h"

#include <deque>
#include <utility>

namespace tms {

/// References to the entries stay valid as it grows.
template <class Entry>
class ValueMap {
public:
  /// Null if there is none.
  const Entry *find(Value value) { return slotOf(value).entry; }

  Entry &operator[](Value value) {
    if (2 * entries.size() >= slots.size())
      grow();
    Slot &slot = slotOf(value);
    if (!slot.entry)
      slot = {value, &entries.emplace_back()};
    return *slot.entry;
  }

private:
  struct Slot {
    Value key;
    Entry *entry = nullptr;
  };

  /// Values of one page of memory stay near each other, and pages are scattered. A collision
  /// steps far, out of the crowd of its neighbours.
  Slot &slotOf(Value value) {
    size_t address = HandleHash()(value) >> 1, hash = (address >> 8) * 0x9e3779b97f4a7c15;
    for (size_t place = address + (hash >> 32);; place += (hash >> 40) | 1)
      if (Slot &slot = slots[place & (slots.size() - 1)]; !slot.entry || slot.key == value)
        return slot;
  }

  void grow() {
    for (Slot slot : std::exchange(slots, std::vector<Slot>(4 * slots.size())))
      if (slot.entry)
        slotOf(slot.key) = slot;
  }

  /// As many as a power of two.
  std::vector<Slot> slots = std::vector<Slot>(64);
  std::deque<Entry> entries;
};

} // namespace tms
