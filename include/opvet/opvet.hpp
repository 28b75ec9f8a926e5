#pragma once

#include "opvet/check.hpp"
#include "opvet/compare.hpp"
#include "opvet/cuda.hpp"
#include "opvet/dtype.hpp"
#include "opvet/generate.hpp"
#include "opvet/machine.hpp"
#include "opvet/report.hpp"
#include "opvet/speed.hpp"
#include "opvet/tensor.hpp"
