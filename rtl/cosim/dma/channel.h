#pragma once

#include <string>
#include <vector>

#include "rtl/cosim/instance.h"

namespace apevp::cosim::dma {

/// The pins of one valid/ready handshake. Where the RTL is the source, it checks that an offer
/// stays, unchanged, until it is taken.
class Channel {
 public:
  enum class Source : std::uint8_t { kRtl, kAdapter };
  /// `job_valid_i` or `m_axi_arvalid`.
  enum class Naming : std::uint8_t { kSuffixed, kAxi };

  Channel(Instance& rtl, std::string prefix, Source source, Naming naming);

  /// Claims a pin that the handshake carries.
  Pin carry(const std::string& field, unsigned width);
  const Pin& valid() const { return valid_; }
  const Pin& ready() const { return ready_; }
  const std::vector<Pin>& carried() const { return carried_; }
  /// The name of the pin, of the two, that the RTL drives.
  const std::string& output_name() const { return output_name_; }

  /// Call once per cycle, when the pins have settled. The rest tell what it saw.
  void sample() {
    if (holds_offer_) check_offer_kept();
    offered_ = valid_.test();
    accepting_ = ready_.test();
    holds_offer_ = from_rtl_ && stalled();
    if (holds_offer_) save_offer();
  }
  bool offered() const { return offered_; }
  bool taken() const { return offered_ && accepting_; }
  bool stalled() const { return offered_ && !accepting_; }
  bool changed_since_sample() const {
    return valid_.test() != offered_ || ready_.test() != accepting_;
  }

 private:
  std::string name_of(const std::string& field, bool output) const;
  Pin claim(const std::string& field, unsigned width, bool output);
  void save_offer();
  void check_offer_kept() const;

  Instance& rtl_;
  std::string prefix_;
  bool from_rtl_;
  Naming naming_;
  std::string output_name_;
  Pin valid_, ready_;
  std::vector<Pin> carried_;
  std::vector<std::string> carried_names_;
  std::vector<Word> offer_;
  bool offered_ = false;
  bool accepting_ = false;
  bool holds_offer_ = false;
};

}  // namespace apevp::cosim::dma
