#pragma once

// LIBSVM's text formats: data files and model files, in both directions.

#include "plumbline/io/libsvm_data.hpp"
#include "plumbline/io/libsvm_export.hpp"
#include "plumbline/io/libsvm_import.hpp"
#include "plumbline/io/libsvm_write.hpp"
