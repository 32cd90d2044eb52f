// Charts as SVG, with no other program. All text stays text, and is escaped here.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <string>
#include <vector>

#include "shared/text.hpp"

namespace cli {

struct Axis {
  std::string title;
  bool is_logarithmic = false;
};

/// Points with a coordinate that is not finite, or not on a logarithmic axis, are left out.
struct Series {
  Eigen::VectorXd x;
  Eigen::VectorXd y;
  std::string name{};        ///< For the legend.
  Eigen::VectorXd spread{};  ///< Of a band on either side of a line.
};

/// A dashed upright line. The first has its name on the left, and the next on the right.
struct Mark {
  double x;
  std::string name;
};

/// Panels, one below the other.
class Chart {
 public:
  /// Points that fall together are drawn once, darker, so the file is small for any number.
  void add_points(const std::string& title, const Axis& x, const Axis& y, const Series& points);

  /// Up to `named_lines` of them get a colour and a place in the legend: the first that have names.
  void add_lines(const std::string& title, const Axis& x, const Axis& y,
                 const std::vector<Series>& lines, const std::vector<Mark>& marks = {});

  struct Headings {
    std::string title;
    Names names;
  };
  /// A table whose cells are the darker the larger they are, or the smaller if `low_is_dark`.
  void add_grid(const std::string& title, const Headings& rows, const Headings& columns,
                const Eigen::MatrixXd& values, bool low_is_dark = false);

  bool is_empty() const { return height_ == 0; }
  std::string svg() const;

  static constexpr std::size_t named_lines = 10;

 private:
  void add_panel(const std::string& title, const std::string& x_title, const std::string& y_title,
                 const std::string& content);

  std::string panels_;
  int height_ = 0;
};

}  // namespace cli
