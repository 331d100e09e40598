#include "rtl/cosim/router/rtl_router.h"

#include "rtl/cosim/router/router_adapter.h"

namespace apevp::cosim {
namespace {

class PoweredRouter final : public router::RouterAdapter {
 public:
  using RouterAdapter::RouterAdapter;

 private:
  void start_of_simulation() override { power_on(); }
};

}  // namespace

std::unique_ptr<RouterBlock> make_rtl_router(Testbed& testbed, const char* name, std::uint32_t node,
                                             const RouterParams& params, std::uint32_t link_ports,
                                             const LinkParams& link) {
  const auto shape = router::Shape::of(params, link_ports, link);
  Instance& rtl = testbed.instantiate(shape.design(), name, node);
  return std::make_unique<PoweredRouter>(name, rtl, shape, params);
}

}  // namespace apevp::cosim
