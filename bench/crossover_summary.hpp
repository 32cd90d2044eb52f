// What the crossover benchmark measures at each shape, and the tables that it makes of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plumbline/core/config.hpp"
#include "plumbline/core/text.hpp"

namespace bench::crossover {

using plumbline::Index;
using plumbline::detail::rounded;
using plumbline::detail::text;

inline constexpr Index sweep_rows = 20000;

/// Features, then rows.
using Shape = std::pair<Index, Index>;
/// By name. What was not measured is absent; times are in seconds.
using Figures = std::map<std::string, double>;
using Results = std::map<Shape, Figures>;

inline void write_csv(const Results& results, const std::string& path) {
  std::ofstream file(path);
  file << "features,rows,measure,value\n";
  for (const auto& [shape, figures] : results) {
    for (const auto& [name, value] : figures) {
      file << text(shape.first, ',', shape.second, ',', name, ',', value, '\n');
    }
  }
  std::cout << (file.flush() ? "\nWrote " : "\nCould not write ") << path << '\n';
}

/// The figures called prefix + name, at each shape that has the first of them.
inline void print_table(const std::string& title, const Results& results,
                        const std::vector<std::string>& names, const std::string& prefix = "") {
  std::cout << '\n' << title << '\n' << std::setw(14) << "rows x n";
  for (const auto& name : names) std::cout << "  " << std::setw(8) << name;
  for (const auto& [shape, figures] : results) {
    if (!figures.contains(prefix + names.front())) continue;
    std::cout << '\n' << std::setw(14) << text(shape.second, " x ", shape.first);
    for (const auto& name : names) {
      const auto found = figures.find(prefix + name);
      const std::string cell = found == figures.end()   ? "-"
                               : found->second >= 999.5 ? text(std::lround(found->second))
                                                        : rounded(found->second);
      std::cout << "  " << std::setw(std::max(8, static_cast<int>(name.size()))) << cell;
    }
  }
  std::cout << '\n';
}

/// The n in the sweep from which `ratio` stays above 1, interpolated on logarithmic axes. `ratio`
/// is asked only where all of `needs` were measured.
inline std::string crossing(const Results& results, const std::vector<std::string>& needs,
                            const std::function<double(const Figures&)>& ratio) {
  std::optional<std::pair<double, double>> last;  // n, and the logarithm of the ratio there.
  std::string found = "not measured";
  for (const auto& [shape, figures] : results) {
    const auto measured = [&known = figures](const auto& name) { return known.contains(name); };
    if (shape.second != sweep_rows || !std::all_of(needs.begin(), needs.end(), measured)) continue;
    const auto n = static_cast<double>(shape.first);
    const double level = std::log(ratio(figures));
    if (level <= 0) {
      found = text("not up to n = ", n);
    } else if (!last) {
      found = text("already at n = ", n);
    } else if (last->second <= 0) {
      const double at =
          last->first * std::pow(n / last->first, last->second / (last->second - level));
      found = text("near n = ", 10 * std::lround(at / 10));
    }
    last = {n, level};
  }
  return found;
}

inline void print_summary(const Results& results) {
  print_table("Plumbline: seconds, and MB beyond the input", results,
              {"fit", "gram", "factor", "refine", "fit_mb", "diagnose", "svd", "diagnose_mb"});
  print_table("The recipe on plain Eigen; a dash means that it had grown too slow, and dropped out",
              results, {"fit", "recipe", "recipe_gram", "recipe_svd", "recipe_solve", "recipe_mb"});
  const std::vector<std::string> kinds{"dense_well", "dense_ill", "sparse_well", "sparse_ill"};
  for (const auto& kind : kinds) {
    print_table("Direct against iterative: " + kind + "-conditioned", results,
                {"direct", "iterative", "steps", "converged", "difference", "condition"},
                kind + "_");
  }

  const auto line = [&](const std::string& label, const std::vector<std::string>& needs,
                        const auto& ratio) {
    std::cout << "  " << std::left << std::setw(60) << label << std::right
              << crossing(results, needs, ratio) << '\n';
  };
  std::cout << "\nOn this machine, with " << sweep_rows << " rows\n";
  line("factoring overtakes forming X'X", {"fit"},
       [](const Figures& f) { return f.at("factor") / f.at("gram"); });
  line("factoring and SVD diagnostics overtake forming X'X", {"fit", "svd"},
       [](const Figures& f) { return (f.at("factor") + f.at("svd")) / f.at("gram"); });
  line("a fit passes one second", {"fit"}, [](const Figures& f) { return f.at("fit"); });
  line("the recipe's SVD and solve overtake forming X'X", {"recipe"}, [](const Figures& f) {
    return (f.at("recipe_svd") + f.at("recipe_solve")) / f.at("recipe_gram");
  });
  line("the recipe passes one second", {"recipe"}, [](const Figures& f) { return f.at("recipe"); });
  for (const auto& kind : kinds) {
    line("iterating beats the direct solve: " + kind + "-conditioned", {kind + "_direct"},
         [&](const Figures& f) {
           const double ratio = f.at(kind + "_direct") / f.at(kind + "_iterative");
           return f.at(kind + "_converged") == 1 ? ratio : std::min(ratio, 1.0);
         });
  }
}

}  // namespace bench::crossover
