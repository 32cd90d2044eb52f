// The parts of plumbline fit.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <type_traits>

#include "job.hpp"
#include "plumbline/inference.hpp"

namespace cli {

/// For an analysis that holds a square matrix of the features. The library would refuse the same,
/// but only after millions of names had been made for it.
Names names_to_analyse(const Job& job);

pl::WeightKind weight_kind_of(const FitArguments& fit);
pl::InferenceOptions inference_options(Job& job);

/// Under the logistic loss, `y` is the share of the event.
pl::Inference infer_rows(Job& job, const Data& data, const Eigen::VectorXd& y);

/// The library numbers the rows that it was given; the user knows the `lines` of the file.
void add_inference(Job& job, const pl::Inference& inference, const std::vector<std::size_t>& lines,
                   Fitted& fitted);

// Each of these adds to the report all but the coefficients and the scores.
Outcome fit_least_squares(Job& job, const Data& data);
Outcome fit_any_loss(Job& job, const Data& data);
Outcome fit_fixed_effects(Job& job, const Data& data);

/// The coefficients, unless the table of --inference has shown them.
void add_coefficients(Job& job, const Model& model);

Exit fit_stream(Job& job);
Exit fit_windows(Job& job, const Data& data);

}  // namespace cli
