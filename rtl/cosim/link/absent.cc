#include "rtl/cosim/bench.h"
#include "rtl/cosim/link/rtl_link.h"
namespace apevp::cosim {
std::unique_ptr<Bench> make_link_bench(const NicParams&) { throw Refusal("the link has no RTL"); }
std::unique_ptr<LinkBlock> make_rtl_link(Session&, const char*, std::uint32_t, const LinkParams&) {
  throw Refusal("the link has no RTL");
}
}  // namespace apevp::cosim
