// Feeds a GDB session. Random bytes would seldom pass a checksum, so each line of the input is sent
// as a packet, or as it is if it starts with a space.
#include <cassert>

#include "platforms/rsp/session.h"
#include "tests/platforms/rsp/toy_target.h"

namespace apevp::rsp {
namespace {

void talk(std::string_view input) {
  test::ToyTarget target;
  PacketReader replies;
  Session session(target, [&replies](std::string_view bytes) {
    for (const char byte : bytes) {
      [[maybe_unused]] const PacketReader::Event event = replies.take(byte);
      assert(event != PacketReader::Event::kDamaged);
    }
  });
  while (!input.empty()) {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    session.receive(line.substr(0, 1) == " " ? std::string(line) : frame(line));
    if (session.state() != Session::State::kRunning) continue;
    const Resume& resume = session.resume();
    assert(resume.stepped <= target.thread_count() && resume.alone <= target.thread_count());
    Stop stop{std::max(resume.stepped, 1U),
              session.wants_interrupt() ? Signal::kInterrupt : Signal::kTrap};
    if (!session.points().empty()) stop.point = *session.points().rbegin();
    session.report(stop);
  }
}

}  // namespace
}  // namespace apevp::rsp

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  apevp::rsp::talk({reinterpret_cast<const char*>(data), size});
  return 0;
}
