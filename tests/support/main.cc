// SystemC owns `main` and elaborates once, so CTest gives each test a process of its own.
#include <gtest/gtest.h>

#include <cstdlib>
#include <systemc>

#include "tests/support/warnings.h"

namespace {

void fail_on_report(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
  if (report.get_severity() == sc_core::SC_INFO) return;
  ADD_FAILURE() << "SystemC reported: " << report.what();
  sc_core::sc_report_handler::default_handler(report, actions);
}

}  // namespace

int sc_main(int argc, char** argv) {
  // Properties are seeded, so that a failure can be repeated. RC_PARAMS tries other seeds.
  setenv("RC_PARAMS", "seed=1", 0);
  testing::InitGoogleTest(&argc, argv);
  sc_core::sc_report_handler::set_handler(fail_on_report);
  apevp::test::fail_on_warnings();
  return RUN_ALL_TESTS();
}
