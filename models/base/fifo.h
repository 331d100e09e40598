#pragma once

#include <algorithm>
#include <boost/circular_buffer.hpp>
#include <utility>

namespace apevp {

/// A queue that, unlike std::deque, takes no memory until it is used. A large torus has millions.
/// Pushing may move the elements.
template <class Item>
class Fifo : private boost::circular_buffer<Item> {
  using Base = boost::circular_buffer<Item>;

 public:
  using Base::back;
  using Base::begin;
  using Base::clear;
  using Base::empty;
  using Base::end;
  using Base::front;
  using Base::pop_back;
  using Base::size;
  using Base::operator[];

  void push(Item item) {
    if (Base::full()) Base::set_capacity(std::max<std::size_t>(2, 2 * size()));
    Base::push_back(std::move(item));
  }

  Item pop() {
    Item item = std::move(front());
    Base::pop_front();
    return item;
  }
};

}  // namespace apevp
