#pragma once

#include <tlm>

#include "models/base/code_place.h"

namespace apevp {

/// An ignorable extension by which a CPU says which code makes an access. It is on the payload for
/// as long as it lives. The bus keeps a copy of the place with a posted write.
class CodeTag final : public tlm::tlm_extension<CodeTag> {
 public:
  CodeTag(tlm::tlm_generic_payload& payload, const CodePlace& place)
      : payload_(&payload), place_(place) {
    payload.set_extension(this);
  }
  CodeTag(const CodeTag&) = delete;
  CodeTag& operator=(const CodeTag&) = delete;
  ~CodeTag() override {
    if (payload_ != nullptr) payload_->clear_extension(this);
  }

  static CodePlace of(const tlm::tlm_generic_payload& payload) {
    const CodeTag* tag = payload.get_extension<CodeTag>();
    return tag != nullptr ? tag->place_ : CodePlace{};
  }

  tlm::tlm_extension_base* clone() const override { return new CodeTag(place_); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    place_ = static_cast<const CodeTag&>(other).place_;
  }

 private:
  explicit CodeTag(const CodePlace& place) : place_(place) {}

  /// Null in a clone, which its payload owns.
  tlm::tlm_generic_payload* payload_ = nullptr;
  CodePlace place_;
};

}  // namespace apevp
