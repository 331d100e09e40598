#include "rtl/cosim/packet_words.h"

#include <algorithm>
#include <utility>

#include "models/packet/packet_codec.h"

namespace apevp::cosim {

PacketReader::PacketReader(Packet head) : packet_(std::move(head)), size_(packet_.words()) {}

void PacketReader::complete(const Packet& whole) {
  packet_ = whole;
  complete_ = true;
}

std::uint32_t PacketReader::known() const {
  return size_ - std::max<std::uint32_t>(packet_.body->words_pending, complete_ ? 0 : 1);
}

Word PacketReader::word(std::uint32_t index) const {
  const PacketBody& body = *packet_.body;
  if (index == 0) return encode_header(packet_);
  if (index + 1 == size_) return encode_footer(packet_);
  if (!body.extended()) return (*body.payload)[index - 1];
  return index == 1 ? body.extension : (*body.payload)[index - 2];
}

bool PacketAssembler::take(const Word& word) {
  if (taken_++ == 0) {
    body_ = make_body();
    packet_ = {body_};
    decode_header(word, packet_, *body_);
    body_->words_pending = body_->words() - 1;
    payload_ =
        body_->length > 0 ? std::make_shared<Payload>(payload_words(body_->length)) : nullptr;
    body_->payload = payload_;
    return false;
  }
  if (body_->words_pending == 1) {
    decode_footer(word, packet_, *body_);
    abandon();
    return true;
  }
  --body_->words_pending;
  if (body_->extended() && taken_ == 2) {
    body_->extension = word;
  } else {
    (*payload_)[payload_->size() - body_->words_pending] = word;
  }
  return false;
}

void PacketAssembler::abandon() {
  if (std::exchange(taken_, 0) == 0) return;
  body_->words_pending = 0;
  body_->count_magic_words();
}

}  // namespace apevp::cosim
