#include "chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <map>
#include <utility>

namespace cli {
namespace {

// A panel and the frame in it, in pixels. The legend stands to the right of the frame.
constexpr int panel_width = 860;
constexpr int panel_height = 380;
constexpr double frame_left = 110;
constexpr double frame_right = 640;
constexpr double frame_top = 50;
constexpr double frame_bottom = 320;

constexpr std::array<const char*, Chart::named_lines> colours = {
    "#0b62a4", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
    "#56b4e9", "#7b3294", "#8c510a", "#111111", "#99a800"};

std::string pixels(double value) { return text(std::fixed, std::setprecision(1), value); }

/// Cut to `most` characters. XML has no way to write a control character, U+FFFE or U+FFFF.
std::string escaped(const std::string& raw, std::size_t most) {
  std::string safe = printable(raw);
  for (const char* banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) safe = replaced(safe, banned, "?");
  std::string out;
  for (const char byte : safe) {
    const bool starts_character = (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
    if (starts_character && most-- == 0) return out + "...";
    out += byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : text(byte);
  }
  return out;
}

std::string label(double x, double y, const std::string& words, const char* anchor,
                  const std::string& style = "", std::size_t most = 80) {
  return text("<text x='", pixels(x), "' y='", pixels(y), "' text-anchor='", anchor, "' ", style,
              '>', escaped(words, most), "</text>\n");
}

std::string rule(double x1, double y1, double x2, double y2, const std::string& style) {
  return text("<path d='M", pixels(x1), ' ', pixels(y1), 'L', pixels(x2), ' ', pixels(y2), "' ",
              style, "/>\n");
}

/// About six, of a step that is 1, 2 or 5 times a power of ten.
std::vector<double> multiples(double low, double high, double least_step) {
  const double rough = high / 6 - low / 6;
  double step = std::pow(10, std::ceil(std::log10(rough)));
  step = std::max(step / (step >= 3.5 * rough ? 5 : step >= 1.5 * rough ? 2 : 1), least_step);
  std::vector<double> values;
  for (int k = 0; k < 12; ++k) {
    const double value = (std::ceil(low / step) + k) * step;
    if (value <= high) values.push_back(value);
  }
  return values;
}

/// From values to pixels, once it has been shown the values.
class Scale {
 public:
  Scale(const Axis& axis, double from, double to)
      : is_logarithmic_(axis.is_logarithmic), from_(from), to_(to) {}

  void cover(const Eigen::VectorXd& values) {
    for (const double value : values) {
      if (!std::isfinite(place(value))) continue;
      low_ = std::min(low_, place(value));
      high_ = std::max(high_, place(value));
    }
  }

  double operator()(double value) const {
    return from_ + (to_ - from_) * (0.5 + 0.47 * (place(value) - middle()) / radius());
  }

  /// Round values: multiples of a step, or on a wide logarithmic axis powers of ten.
  std::vector<double> ticks() const {
    const double low = middle() - radius();
    const double high = middle() + radius();
    if (!is_logarithmic_) return multiples(low, high, 0);
    if (radius() < 0.35) return multiples(std::pow(10, low), std::pow(10, high), 0);
    std::vector<double> values;
    for (const double decade : multiples(std::floor(low), high, 1)) {
      for (const double factor : {1, 2, 5}) {
        const double value = factor * std::pow(10, decade);
        const bool is_inside = place(value) >= low && place(value) <= high;
        if (is_inside && (factor == 1 || radius() < 1.2)) values.push_back(value);
      }
    }
    return values;
  }

 private:
  double place(double value) const { return is_logarithmic_ ? std::log10(value) : value; }
  double middle() const { return low_ <= high_ ? low_ / 2 + high_ / 2 : 0; }
  double radius() const {
    const double half = high_ / 2 - low_ / 2;
    return half > 1e-6 * std::abs(middle()) ? half : std::max(std::abs(middle()) / 10, 1e-100);
  }

  bool is_logarithmic_;
  double from_;
  double to_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

struct Frame {
  Frame(const Axis& x_axis, const Axis& y_axis, const std::vector<Series>& all)
      : x(x_axis, frame_left, frame_right), y(y_axis, frame_bottom, frame_top) {
    for (const Series& series : all) {
      x.cover(series.x);
      y.cover(series.y);
      if (series.spread.size() == 0) continue;
      y.cover(series.y - series.spread);
      y.cover(series.y + series.spread);
    }
  }

  std::string grid() const {
    const auto stroke = [](double tick) { return tick == 0 ? "stroke='#777'" : "stroke='#ddd'"; };
    const auto words = [](double tick) { return text(std::setprecision(7), tick); };
    std::string out;
    for (const double tick : x.ticks()) {
      out += rule(x(tick), frame_top, x(tick), frame_bottom, stroke(1));
      out += label(x(tick), frame_bottom + 18, words(tick), "middle");
    }
    for (const double tick : y.ticks()) {
      out += rule(frame_left, y(tick), frame_right, y(tick), stroke(tick));
      out += label(frame_left - 8, y(tick) + 4, words(tick), "end");
    }
    return out;
  }

  /// The corners of a polyline. Of those in one pixel it keeps the first.
  std::string corners(const Eigen::VectorXd& xs, const Eigen::VectorXd& ys) const {
    std::string out;
    std::pair<double, double> last;
    for (Eigen::Index i = 0; i < xs.size(); ++i) {
      const std::pair at(x(xs[i]), y(ys[i]));
      if (!std::isfinite(at.first + at.second)) continue;
      if (std::hypot(at.first - last.first, at.second - last.second) < 1) continue;
      out += pixels(at.first) + ',' + pixels(at.second) + ' ';
      last = at;
    }
    return out;
  }

  Scale x;
  Scale y;
};

}  // namespace

void Chart::add_points(const std::string& title, const Axis& x, const Axis& y,
                       const Series& points) {
  constexpr double cell = 3;
  const Frame frame(x, y, {points});
  std::map<std::pair<long, long>, double> counts;
  double most = 2;
  for (Eigen::Index i = 0; i < points.x.size(); ++i) {
    const double across = frame.x(points.x[i]) / cell;
    const double down = frame.y(points.y[i]) / cell;
    if (!std::isfinite(across + down)) continue;
    most = std::max(most, ++counts[{std::lround(across), std::lround(down)}]);
  }
  std::string content = frame.grid() + text("<g fill='", colours[0], "'>\n");
  for (const auto& [at, count] : counts) {
    content += text("<circle cx='", cell * static_cast<double>(at.first), "' cy='",
                    cell * static_cast<double>(at.second), "' r='2' fill-opacity='",
                    std::setprecision(2), 0.3 + 0.7 * std::log(count) / std::log(most), "'/>\n");
  }
  add_panel(title, x.title, y.title, content + "</g>\n");
}

void Chart::add_lines(const std::string& title, const Axis& x, const Axis& y,
                      const std::vector<Series>& lines, const std::vector<Mark>& marks) {
  const Frame frame(x, y, lines);
  std::string behind = frame.grid();
  std::string ahead;
  std::size_t named = 0;
  for (const Series& line : lines) {
    const bool is_named = !line.name.empty() && named < named_lines;
    const char* colour = is_named || lines.size() == 1 ? colours.at(named) : "#bbb";
    if (line.spread.size() > 0) {
      behind += text("<polygon points='", frame.corners(line.x, line.y + line.spread),
                     frame.corners(line.x.reverse(), (line.y - line.spread).reverse()), "' fill='",
                     colour, "' fill-opacity='0.15'/>\n");
    }
    const std::string stroke = text("fill='none' stroke='", colour, "' stroke-width='1.5'");
    (is_named ? ahead : behind) +=
        text("<polyline points='", frame.corners(line.x, line.y), "' ", stroke, "/>\n");
    if (!is_named) continue;
    const double level = frame_top + 10 + 20 * static_cast<double>(named++);
    ahead += rule(frame_right + 12, level, frame_right + 30, level, stroke);
    ahead += label(frame_right + 36, level + 4, line.name, "start", "", 24);
  }
  bool is_left = false;
  for (const Mark& mark : marks) {
    const double at = frame.x(mark.x);
    is_left = !is_left;
    if (!std::isfinite(at)) continue;
    ahead += rule(at, frame_top, at, frame_bottom, "stroke='#333' stroke-dasharray='4 4'");
    ahead += label(at + (is_left ? -5 : 5), frame_top, mark.name, is_left ? "end" : "start");
  }
  add_panel(title, x.title, y.title, behind + ahead);
}

void Chart::add_grid(const std::string& title, const Headings& rows, const Headings& columns,
                     const Eigen::MatrixXd& values, bool low_is_dark) {
  const double width = (frame_right - frame_left) / static_cast<double>(values.cols());
  const double height = (frame_bottom - frame_top) / static_cast<double>(values.rows());
  const auto left = [&](auto j) { return frame_left + width * static_cast<double>(j); };
  const auto top = [&](auto i) { return frame_top + height * static_cast<double>(i); };
  const std::string font = text("font-size='", pixels(std::min({13.0, height, width / 3})), "' ");
  Scale shade({}, low_is_dark ? 1 : 0, low_is_dark ? 0 : 1);
  shade.cover(values.reshaped());
  std::string content;
  for (Eigen::Index i = 0; i < values.rows(); ++i) {
    for (Eigen::Index j = 0; j < values.cols(); ++j) {
      const bool is_known = std::isfinite(values(i, j));
      const double depth = is_known ? shade(values(i, j)) : 0;
      const auto mixed = [&](int dark) { return std::lround(255 - depth * (255 - dark)); };
      content += text("<rect x='", pixels(left(j)), "' y='", pixels(top(i)), "' width='",
                      pixels(width), "' height='", pixels(height), "' stroke='white' fill='rgb(",
                      mixed(11), ',', mixed(98), ',', mixed(164), ")'/>\n");
      content +=
          label(left(j) + width / 2, top(i) + height / 2 + 4,
                is_known ? text(std::setprecision(values(i, j) < 1000 ? 4 : 7), values(i, j)) : "-",
                "middle", font + (depth > 0.6 ? "fill='white'" : ""));
    }
  }
  for (std::size_t i = 0; i < rows.names.size(); ++i) {
    content += label(frame_left - 8, top(i) + height / 2 + 4, rows.names[i], "end", font, 9);
  }
  for (std::size_t j = 0; j < columns.names.size(); ++j) {
    content += label(left(j) + width / 2, frame_bottom + 18, columns.names[j], "middle", font,
                     static_cast<std::size_t>(std::max(width / 8, 3.0)));
  }
  add_panel(title, columns.title, rows.title, content);
}

void Chart::add_panel(const std::string& title, const std::string& x_title,
                      const std::string& y_title, const std::string& content) {
  panels_ += text(
      "<g transform='translate(0 ", height_, ")'>\n", content,
      label(frame_left, frame_top - 18, title, "start", "font-size='15' font-weight='bold'"),
      label((frame_left + frame_right) / 2, frame_bottom + 42, x_title, "middle"),
      label(-(frame_top + frame_bottom) / 2, 20, y_title, "middle", "transform='rotate(-90)'", 44),
      "</g>\n");
  height_ += panel_height;
}

std::string Chart::svg() const {
  return text("<svg xmlns='http://www.w3.org/2000/svg' width='", panel_width, "' height='", height_,
              "' viewBox='0 0 ", panel_width, ' ', height_,
              "' font-family='sans-serif' font-size='13'>\n<rect width='", panel_width,
              "' height='", height_, "' fill='white'/>\n", panels_, "</svg>\n");
}

}  // namespace cli
