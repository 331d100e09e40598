// SystemC's library will not link without this. libFuzzer has the `main`, so it never runs.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) { return 1; }
