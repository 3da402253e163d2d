// A chart of values over message sizes, as SVG. Both axes are logarithmic. The page's style sheet
// gives it its looks.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace openhcoll::bench {

struct Point {
  std::size_t bytes;
  double value;
  double low = value;  // the ends of its whisker
  double high = value;
};

struct Curve {
  std::string style;          // a class of the style sheet
  std::vector<Point> points;  // ascending
};

struct Plot {
  std::string title;
  std::string unit;  // follows each value
  std::vector<Curve> curves;
  std::optional<double> baseline = {};  // a value that gets a line, and is always in view

  /// Empty if there is no point.
  std::string as_svg() const;
};

/// With about three digits that matter, and no exponent.
std::string rounded(double value);

}  // namespace openhcoll::bench
