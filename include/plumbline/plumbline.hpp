#pragma once

// Everything that needs only Eigen. Left out: io/json.hpp (nlohmann/json), io/csv.hpp (libcsv and
// utf8proc) and mpi.hpp (MPI).

#include "plumbline/diagnostics.hpp"
#include "plumbline/inference.hpp"
#include "plumbline/io/libsvm.hpp"
#include "plumbline/least_squares.hpp"
#include "plumbline/linear.hpp"
#include "plumbline/streaming.hpp"
#include "plumbline/svm.hpp"
#include "plumbline/table_model.hpp"
