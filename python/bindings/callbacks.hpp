#pragma once

// Python callables as the engine calls them: on any thread, without the GIL. Each borrows its callable.

#include "arrays.hpp"
#include "opvet/detail/job.hpp"

namespace opvet::python {

/// Carries KeyboardInterrupt, or pytest's own signals, past code that takes a std::exception for the callable's error.
struct Interruption {
  std::exception_ptr error;
};

/// Calls `callable(inputs, buffers, choices, cotangents)`, which returns a list of arrays.
detail::Function host_function(nb::handle callable, Framework framework);

/// Calls an `OnDevice` of _on_device.py.
detail::Function device_function(nb::handle on_device);

/// Calls `callable(shape, seed, sizes, choices, inputs)`, which returns an array. Empty for None.
Maker maker_of(nb::handle callable, Framework framework);

/// Calls `callable(step, draw)`.
std::function<void(double, std::uint64_t)> nudger_of(nb::handle callable);

}  // namespace opvet::python
