#include "models/packet/packet_codec.h"

#include <zlib.h>

#include "models/packet/secded.h"

namespace apevp {
namespace {

namespace header = regs::header;
namespace footer = regs::footer;

// The header and the footer with every field that changes in flight left at zero.
Word fixed_header(const PacketBody& body) {
  return Word{}
      .set(header::kTargetProcess, body.target_process)
      .set(header::kSourceProcess, body.source_process)
      .set(header::kDestination, body.destination)
      .set(header::kType, body.type)
      .set(header::kLength, body.length)
      .set(header::kAddress, body.address);
}

Word fixed_footer(const PacketBody& body) {
  return Word{}.set(footer::kSource, body.source).set(footer::kSequence, body.sequence);
}

std::uint32_t crc_over_footer(const PacketBody& body, std::uint32_t crc) {
  return crc32_of(fixed_footer(body).bytes(), footer::kEndToEndCrc.lsb / 8, crc);
}

std::uint32_t end_to_end_crc(const PacketBody& body) {
  std::uint32_t crc = crc32_of(fixed_header(body).bytes(), kWordBytes);
  if (body.extended()) crc = crc32_of(body.extension.bytes(), kWordBytes, crc);
  if (body.payload) crc = crc32_of(bytes_of(*body.payload), body.payload->size() * kWordBytes, crc);
  return crc_over_footer(body, crc);
}

std::uint32_t link_crc(const std::vector<Word>& words) {
  return crc32_of(bytes_of(words), words.size() * kWordBytes - footer::kLinkCrc.width / 8);
}

}  // namespace

std::uint32_t crc32_of(const std::uint8_t* bytes, std::size_t length, std::uint32_t crc) {
  // zlib reads a null pointer as a request for the initial value.
  return length == 0 ? crc : static_cast<std::uint32_t>(::crc32_z(crc, bytes, length));
}

void set_origin(PacketBody& body, std::uint32_t source, std::uint32_t sequence) {
  // The CRC is linear and these are its last bytes, so their effect does not depend on the rest.
  if (body.received_crc) *body.received_crc ^= crc_over_footer(body, 0);
  body.source = source;
  body.sequence = sequence;
  if (body.received_crc) *body.received_crc ^= crc_over_footer(body, 0);
}

Word encode_header(const Packet& packet) {
  return with_ecc(fixed_header(*packet.body)
                      .set(header::kChannel, packet.channel)
                      .set(header::kHops, packet.hops));
}

Word encode_footer(const Packet& packet) {
  const PacketBody& body = *packet.body;
  return fixed_footer(body)
      .set(footer::kPoison, packet.poisoned)
      .set(footer::kEndToEndCrc, body.received_crc ? *body.received_crc : end_to_end_crc(body));
}

void seal_for_link(std::vector<Word>& words, std::uint32_t link_sequence) {
  words.back().set(footer::kLinkSequence, link_sequence);
  words.back().set(footer::kLinkCrc, link_crc(words));
}

std::vector<Word> encode_packet(const Packet& packet, std::uint32_t link_sequence) {
  const PacketBody& body = *packet.body;
  std::vector<Word> words;
  words.reserve(body.words());
  words.push_back(encode_header(packet));
  if (body.extended()) words.push_back(body.extension);
  if (body.payload) words.insert(words.end(), body.payload->begin(), body.payload->end());
  words.push_back(encode_footer(packet));
  seal_for_link(words, link_sequence);
  return words;
}

std::uint32_t words_announced(const Word& word) {
  return packet_words(word.get32(header::kLength),
                      word.get<PacketType>(header::kType) != PacketType::kRaw);
}

void decode_header(const Word& word, Packet& packet, PacketBody& body) {
  body.type = word.get<PacketType>(header::kType);
  body.target_process = word.get<std::uint8_t>(header::kTargetProcess);
  body.source_process = word.get<std::uint8_t>(header::kSourceProcess);
  body.destination = word.get32(header::kDestination);
  body.length = word.get32(header::kLength);
  body.address = word.get(header::kAddress);
  packet.hops = word.get<std::uint16_t>(header::kHops);
  packet.channel = word.get<std::uint8_t>(header::kChannel);
}

void decode_footer(const Word& word, Packet& packet, PacketBody& body) {
  body.source = word.get32(footer::kSource);
  body.sequence = word.get32(footer::kSequence);
  body.received_crc = word.get32(footer::kEndToEndCrc);
  packet.poisoned = word.test(footer::kPoison);
}

Packet decode_packet(const std::vector<Word>& words) {
  const auto body = make_body();
  Packet packet{body};
  decode_header(words.front(), packet, *body);
  decode_footer(words.back(), packet, *body);
  if (body->extended()) body->extension = words[1];
  if (body->length > 0) {
    const auto end = words.end() - 1;
    body->payload = std::make_shared<Payload>(end - payload_words(body->length), end);
  }
  body->count_magic_words();
  return packet;
}

bool link_crc_holds(const std::vector<Word>& words) {
  return words.back().get32(footer::kLinkCrc) == link_crc(words);
}

bool end_to_end_crc_holds(const PacketBody& body) {
  return !body.received_crc || *body.received_crc == end_to_end_crc(body);
}

}  // namespace apevp
