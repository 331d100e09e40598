#include "rtl/cosim/bench.h"
namespace apevp::cosim {
std::unique_ptr<Bench> make_dma_bench(const NicParams&) { throw Refusal("the dma has no RTL"); }
}  // namespace apevp::cosim
