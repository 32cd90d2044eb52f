#pragma once

// LIBSVM's text formats.

#include "plumbline/io/libsvm_data.hpp"
