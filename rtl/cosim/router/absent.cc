#include "rtl/cosim/bench.h"
#include "rtl/cosim/router/rtl_router.h"
namespace apevp::cosim {
std::unique_ptr<Bench> make_router_bench(const NicParams&) {
  throw Refusal("the router has no RTL");
}
std::unique_ptr<RouterBlock> make_rtl_router(Session&, const char*, std::uint32_t,
                                             const RouterParams&, std::uint32_t,
                                             const LinkParams&) {
  throw Refusal("the router has no RTL");
}
}  // namespace apevp::cosim
