"""A mock of CuPy, with which `check_plugin` and the tests run GPU code on the CPU."""
