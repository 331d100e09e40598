#pragma once

#include <memory>
#include <tlm>
#include <vector>

namespace apevp {

/// Fills in a plain read or write.
inline void prepare(tlm::tlm_generic_payload& payload, bool write, std::uint64_t address,
                    std::uint8_t* data, std::uint32_t length) {
  payload.set_command(write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload.set_address(address);
  payload.set_data_ptr(data);
  payload.set_data_length(length);
  payload.set_streaming_width(length);
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

/// The status for a payload that uses what our devices lack, or else TLM_OK_RESPONSE.
/// Byte enables are refused, never widened.
inline tlm::tlm_response_status check_plain(const tlm::tlm_generic_payload& payload) {
  if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  // Many initiators leave the streaming width at 0 when they mean no streaming.
  const unsigned width = payload.get_streaming_width();
  if (width != 0 && width < payload.get_data_length()) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (!payload.is_read() && !payload.is_write()) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  return tlm::TLM_OK_RESPONSE;
}

/// The memory manager that the non-blocking base protocol requires.
/// `Payload` is the generic payload with whatever its owner adds.
template <class Payload>
class PayloadPool final : private tlm::tlm_mm_interface {
 public:
  /// The caller holds one reference, and gives it up with `release`.
  Payload& acquire() {
    if (free_.empty()) {
      free_.push_back(all_.emplace_back(std::make_unique<Payload>()).get());
      free_.back()->set_mm(this);
    }
    Payload& payload = *free_.back();
    free_.pop_back();
    payload.acquire();
    return payload;
  }

 private:
  void free(tlm::tlm_generic_payload* payload) override {
    payload->reset();
    free_.push_back(static_cast<Payload*>(payload));
  }

  std::vector<std::unique_ptr<Payload>> all_;
  std::vector<Payload*> free_;
};

}  // namespace apevp
