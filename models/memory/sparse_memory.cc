#include "models/memory/sparse_memory.h"

#include <cstring>

#include "models/base/pieces.h"

namespace apevp {

void SparseMemory::read(std::uint64_t address, std::uint8_t* data, std::uint64_t length) const {
  for_each_piece(address, length, kPageBytes, [&](const Piece& piece) {
    const auto page = pages_.find(piece.page);
    if (page == pages_.end()) {
      std::memset(data + piece.done, 0, piece.length);
    } else {
      std::memcpy(data + piece.done, page->second->data() + piece.offset, piece.length);
    }
    return true;
  });
}

void SparseMemory::write(std::uint64_t address, const std::uint8_t* data, std::uint64_t length) {
  for_each_piece(address, length, kPageBytes, [&](const Piece& piece) {
    std::unique_ptr<Page>& page = pages_[piece.page];
    if (!page) page = std::make_unique<Page>();
    std::memcpy(page->data() + piece.offset, data + piece.done, piece.length);
    return true;
  });
}

}  // namespace apevp
