#include "models/packet/packet.h"

#include <algorithm>

namespace apevp {

void destroy_body(const PacketBody* body) noexcept { delete body; }

void PacketBody::count_magic_words() {
  magic_words = extended() && extension == kMagicWord ? 1 : 0;
  if (!payload) return;
  magic_words += static_cast<std::uint32_t>(
      std::count_if(payload->begin(), payload->end(), [](const Word& word) {
        return word.limbs[0] == regs::kMagic && word.limbs[1] == regs::kMagic;
      }));
}

}  // namespace apevp
