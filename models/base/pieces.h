#pragma once

#include <algorithm>
#include <cstdint>

namespace apevp {

/// The part of a range of addresses that lies in one page.
struct Piece {
  std::uint64_t page;
  std::uint64_t offset;
  std::uint64_t length;
  /// Bytes of the range before this piece.
  std::uint64_t done;
};

/// Stops at the first piece for which `visit` returns false, and then returns false.
template <class Visit>
bool for_each_piece(std::uint64_t address, std::uint64_t length, std::uint64_t page_bytes,
                    const Visit& visit) {
  for (std::uint64_t done = 0; done < length;) {
    const std::uint64_t offset = (address + done) % page_bytes;
    const Piece piece{(address + done) / page_bytes, offset,
                      std::min(length - done, page_bytes - offset), done};
    if (!visit(piece)) return false;
    done += piece.length;
  }
  return true;
}

}  // namespace apevp
