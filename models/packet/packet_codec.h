// Packets as exact 128-bit words.
#pragma once

#include <vector>

#include "models/packet/packet.h"

namespace apevp {

/// The CRC-32 of Ethernet and zlib. `crc` continues an earlier result.
std::uint32_t crc32_of(const std::uint8_t* bytes, std::size_t length, std::uint32_t crc = 0);

/// Sets the source and the sequence number. A CRC that the body carries is adjusted, not computed
/// anew, so a wrong one stays wrong.
void set_origin(PacketBody& body, std::uint32_t source, std::uint32_t sequence);

Word encode_header(const Packet& packet);
/// With the link's sequence number and CRC as 0.
Word encode_footer(const Packet& packet);
/// Fills those two in. `words` is header to footer.
void seal_for_link(std::vector<Word>& words, std::uint32_t link_sequence);
/// Header to footer, with both CRCs.
std::vector<Word> encode_packet(const Packet& packet, std::uint32_t link_sequence);

/// How many words, header to footer, this header announces.
std::uint32_t words_announced(const Word& header);
/// Each sets the fields that its word holds. `body` is that of the packet.
void decode_header(const Word& word, Packet& packet, PacketBody& body);
void decode_footer(const Word& word, Packet& packet, PacketBody& body);
/// `words` is header to footer, as many as the header announces.
Packet decode_packet(const std::vector<Word>& words);
bool link_crc_holds(const std::vector<Word>& words);
bool end_to_end_crc_holds(const PacketBody& body);

}  // namespace apevp
