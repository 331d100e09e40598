#include "rtl/cosim/dma/channel.h"

namespace apevp::cosim::dma {
namespace {

Word value_of(const Pin& pin) { return pin.width() > 64 ? pin.word() : Word{{pin.get(), 0}}; }

}  // namespace

Channel::Channel(Instance& rtl, std::string prefix, Source source, Naming naming)
    : rtl_(rtl),
      prefix_(std::move(prefix)),
      from_rtl_(source == Source::kRtl),
      naming_(naming),
      output_name_(name_of(from_rtl_ ? "valid" : "ready", true)),
      valid_(claim("valid", 1, from_rtl_)),
      ready_(claim("ready", 1, !from_rtl_)) {}

std::string Channel::name_of(const std::string& field, bool output) const {
  if (naming_ == Naming::kAxi) return prefix_ + field;
  return prefix_ + '_' + field + (output ? "_o" : "_i");
}

Pin Channel::claim(const std::string& field, unsigned width, bool output) {
  const std::string name = name_of(field, output);
  return output ? rtl_.output(name, width) : rtl_.input(name, width);
}

Pin Channel::carry(const std::string& field, unsigned width) {
  carried_names_.push_back(name_of(field, from_rtl_));
  offer_.emplace_back();
  return carried_.emplace_back(claim(field, width, from_rtl_));
}

void Channel::save_offer() {
  for (std::size_t index = 0; index < carried_.size(); ++index) {
    offer_[index] = value_of(carried_[index]);
  }
}

void Channel::check_offer_kept() const {
  if (!valid_.test()) mismatch("{} fell before its offer was taken", output_name_);
  for (std::size_t index = 0; index < carried_.size(); ++index) {
    const Word value = value_of(carried_[index]);
    if (value == offer_[index]) continue;
    mismatch("{} changed while {} waited to be taken:{}", carried_names_[index], output_name_,
             difference(value, offer_[index]));
  }
}

}  // namespace apevp::cosim::dma
