#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

#include "plumbline/svm/kernel/runs.hpp"
#include "plumbline/svm/kernel/stored_columns.hpp"

namespace plumbline::detail::svm {

/// Products that several problems on the same points would each compute: the pairs of classes of a
/// model, its folds, its values of C, and even its values of gamma. The unit is a segment, which
/// holds the products of one point with every member of one class.
///
/// A stored product has the bits of a computed one, and sums take both in the same order. So what
/// is stored, which depends on the timing of threads, changes no result. Segments are written once,
/// until the memory is used up. Any thread may call this.
class ProductTable {
 public:
  /// The segments that will be asked for again. Each pair has those across its classes to itself.
  enum class Reuse { within_classes, all };

  /// Fetching a product must be well cheaper than computing it, and it must be an inner product.
  static bool serves(const Kernel& kernel, const List<Point>& points) {
    return !is_linear(kernel) && !is_precomputed(kernel) && kernel_cost(kernel, points) >= 100 &&
           cancellation(kernel, points) <= most_cancellation;
  }

  /// `classes` divide the points; none stands for one. It takes `most_bytes`, or what it could ever
  /// fill.
  ProductTable(const Kernel& kernel, const Points& all, List<Indices> classes, Reuse reuse,
               double most_bytes)
      : kernel_(kernel),
        features_(all.features()),
        packing_(kernel, features_, all.all()),
        cost_(kernel_cost(kernel, all.all())),
        seats_(all.all().back().row + 1) {
    const List<Point>& points = all.all();
    if (classes.empty()) classes.push_back(all_indices(points.size()));
    const double all_slots = 8 * readers * to_double(seats_.size()) * to_double(classes.size());
    slots_per_row_ = reuse == Reuse::all && 4 * all_slots <= most_bytes ? classes.size() : 1;
    double needed = 0;
    for (const Indices& members : classes) {
      for (Index k = 0; k < members.size(); ++k) {
        seats_[points[members[k]].row] = {classes_.size(), k};
      }
      classes_.push_back(pick(points, members));
      needed += to_double(slots_per_row_ > 1 ? points.size() : members.size()) * 2 *
                to_double(column_bytes(members.size(), Precision::exact));
    }
    segments_ = List<void*>(readers * seats_.size() * slots_per_row_, nullptr);
    const double index_bytes = 8 * to_double(segments_.size());
    bytes_ = std::min(most_bytes, needed + index_bytes);
    arena_ = Arena(bytes_ - index_bytes);
  }

  double bytes() const { return bytes_; }

  /// Solvers and certificates have segments of their own, so that a certificate depends on nothing
  /// that a solver has had its hands on. Predictions count as certificates.
  enum class Reader { rough_solver, exact_solver, certificate };

  /// The products with `columns`, for any of `rows`. They are of no use once interrupted.
  std::unique_ptr<const Products> products(const List<Point>& columns, const Selection& rows,
                                           Reader reader, int threads, const Control& run) {
    if (reader == Reader::rough_solver && !packing_.has_rough_form) reader = Reader::exact_solver;
    Indices asked(classes_.size(), 0);
    for (Index i = 0; i < rows.size(); ++i) ++asked[seats_[rows[i].row].owner];
    auto result = std::make_unique<Selected>(seats_, precision_of(reader), columns.size());
    for (Index owner = 0; owner < classes_.size(); ++owner) {
      if (asked[owner] == 0) continue;
      // A whole segment is not worth computing for a few of its entries.
      if (3 * asked[owner] >= classes_[owner].size()) fill(owner, columns, reader, threads, run);
      Part& part = result->parts.emplace_back();
      part.owner = owner;
      {
        const std::lock_guard<std::mutex> lock(mutex_);
        for (Index j = 0; j < columns.size(); ++j) {
          void* const* const segment = slot(columns[j], owner, reader);
          const bool is_stored = segment != nullptr && *segment != nullptr && *segment != this;
          part.segments.push_back(is_stored ? *segment : nullptr);
          if (!is_stored) part.missing.push_back(j);
        }
      }
      part.computed = pack(pick(columns, part.missing), reader, threads);
    }
    return result;
  }

 private:
  static constexpr Index readers = 3;

  struct Seat {
    Index owner = 0;  ///< The class of a point...
    Index place = 0;  ///< ...and its place there.
  };

  /// The products of some columns with the members of one class.
  struct Part {
    Index owner = 0;
    List<const void*> segments;  ///< For each column; null for those that are...
    Indices missing;
    std::unique_ptr<const Products> computed;  ///< ...and come from here.
  };

  class Selected final : public Products {
   public:
    Selected(const List<Seat>& seats, Precision precision, Index columns)
        : seats_(seats), precision_(precision), columns_(columns) {}

    List<Part> parts;

    void for_each_tile(const Point* rows, Index count, Index first, Index end,
                       TileFunction consume) const override {
      const Index stride = round_up(columns_, packing_granule) + 8;  // Spreads a column's entries.
      Buffer<double> memory;
      double* const values = memory.reserve(std::min(count, most_tile_rows) * stride);
      for (Index i = 0; i < count; i += most_tile_rows) {
        const Strided<double> block{values, std::min(most_tile_rows, count - i), end, stride, 1};
        for (const Part& part : parts) write(part, rows + i, first, block);
        for (Index k = 0; k < block.rows; ++k) std::fill(&block(k, end), &block(k, stride), 0.0);
        for (Index j = first; j < end; j += packing_granule) {
          consume(i, j, block.block(0, j, block.rows, std::min(packing_granule, end - j)));
        }
      }
    }

   private:
    /// The rows of the block that belong to the part's class, from column `first` on.
    void write(const Part& part, const Point* rows, Index first,
               const Strided<double>& block) const {
      List<Point> members;
      Indices places;
      List<double*> lines;
      for (Index i = 0; i < block.rows; ++i) {
        const Seat& seat = seats_[rows[i].row];
        if (seat.owner != part.owner) continue;
        members.push_back(rows[i]);
        places.push_back(seat.place);
        lines.push_back(&block(i, 0));
      }
      if (members.empty()) return;
      with_stored_type(precision_, [&](auto stored) {
        using T = decltype(stored);
        for (Index j = first; j < block.cols; ++j) {
          const T* const segment = static_cast<const T*>(part.segments[j]);
          if (segment == nullptr) continue;
          if (const void* const soon = part.segments[std::min(j + 6, block.cols - 1)]) {
            for (Index k = 0; k < places.size(); k += 8)
              prefetch(static_cast<const T*>(soon), places[k]);
          }
          for (Index k = 0; k < lines.size(); ++k) lines[k][j] = segment[places[k]];
        }
      });
      const Indices& missing = part.missing;
      const auto before = [&](Index j) -> Index {
        return std::lower_bound(missing.begin(), missing.end(), j) - missing.begin();
      };
      if (before(first) == before(block.cols)) return;
      const auto scatter = [&](Index i, Index j, const Strided<double>& tile) {
        for (Index k = 0; k < tile.rows; ++k) {
          for (Index c = 0; c < tile.cols; ++c) lines[i + k][missing[j + c]] = tile(k, c);
        }
      };
      part.computed->for_each_tile(members.data(), members.size(),
                                   before(first) / block_granule * block_granule,
                                   before(block.cols), scatter);
    }

    const List<Seat>& seats_;
    Precision precision_;
    Index columns_;
  };

  static Precision precision_of(Reader reader) {
    return reader == Reader::rough_solver ? Precision::rough : Precision::exact;
  }

  std::unique_ptr<const Products> pack(const List<Point>& columns, Reader reader,
                                       int threads) const {
    return packing_.products(kernel_, features_, columns, precision_of(reader), default_isa(),
                             threads);
  }

  /// Null for a segment that is never kept. The slot holds null at first, and `this` while some
  /// thread is writing the segment. Nobody waits for that: others compute what they need.
  void** slot(const Point& column, Index owner, Reader reader) {
    if (slots_per_row_ == 1 && seats_[column.row].owner != owner) return nullptr;
    const Index row = static_cast<Index>(reader) * seats_.size() + column.row;
    return &segments_[row * slots_per_row_ + (slots_per_row_ > 1 ? owner : 0)];
  }

  /// Stores the missing segments that fit.
  void fill(Index owner, const List<Point>& columns, Reader reader, int threads,
            const Control& run) {
    const List<Point>& members = classes_[owner];
    const Precision precision = precision_of(reader);
    List<Point> added;
    List<void*> memory;
    std::unique_lock<std::mutex> lock(mutex_);
    for (const Point& column : columns) {
      void** const segment = slot(column, owner, reader);
      if (segment == nullptr || *segment != nullptr) continue;
      void* const room = arena_.take(column_bytes(members.size(), precision));
      if (room == nullptr) break;
      *segment = this;
      added.push_back(column);
      memory.push_back(room);
    }
    lock.unlock();
    if (added.empty()) return;
    const std::unique_ptr<const Products> packed = pack(added, reader, threads);
    const double operations = to_double(added.size()) * cost_;
    for_each_run(members, operations, threads, run,
                 [&](Index first, const Point* points, Index count) {
                   packed->for_each_tile(points, count, 0, added.size(),
                                         [&](Index i, Index j, const Strided<double>& tile) {
                                           store_tile(tile, precision, &memory[j], first + i);
                                         });
                 });
    if (run.interrupted()) return;
    lock.lock();
    for (Index k = 0; k < added.size(); ++k) *slot(added[k], owner, reader) = memory[k];
  }

  Kernel kernel_;
  Index features_;
  Packing packing_;
  double cost_;
  List<Seat> seats_;  ///< For each row of X.
  List<List<Point>> classes_;
  Index slots_per_row_ = 1;
  double bytes_ = 0;

  std::mutex mutex_;
  Arena arena_;
  List<void*> segments_;
};

}  // namespace plumbline::detail::svm
