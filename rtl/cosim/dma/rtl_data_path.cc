#include "rtl/cosim/dma/rtl_data_path.h"

#include "rtl/cosim/dma/data_path_adapter.h"

namespace apevp::cosim {

std::unique_ptr<DataPath> make_rtl_data_path(Testbed& testbed, std::uint32_t node,
                                             const DataPathParams& params, BurstPort& memory) {
  Instance& rtl = testbed.instantiate(dma::design_for(params), "dma", node);
  return std::make_unique<dma::DataPathAdapter>(rtl, params.clock, memory);
}

}  // namespace apevp::cosim
