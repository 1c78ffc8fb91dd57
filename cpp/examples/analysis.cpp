// Analyses twelve rows of six variables, and ranks the rows.
#include <cstdio>
#include <princomp/princomp.hpp>
#include <vector>

int main() {
  // clang-format off
  const std::vector<double> values{
      2, 3, 1, 4, 5, 3,   4, 4, 5, 2, 3, 6,   7, 6, 8, 6, 5, 4,   1, 2, 2, 3, 1, 2,
      5, 7, 6, 8, 7, 9,   8, 9, 7, 5, 6, 5,   3, 1, 4, 7, 8, 4,   6, 5, 5, 3, 2, 1,
      9, 8, 9, 9, 7, 8,   4, 6, 3, 1, 2, 7,   2, 4, 4, 6, 4, 7,   6, 5, 7, 4, 6, 2};
  // clang-format on
  const princomp::DataView rows = princomp::row_major(values.data(), 12, 6);

  princomp::Options options;
  options.components = princomp::Count{2};
  options.rotation.method = princomp::RotationMethod::varimax;
  const princomp::Result result = princomp::analyze(rows, options);

  std::printf("KMO %.3f (%s)\n", result.kmo().overall, result.kmo().verdict.c_str());
  std::printf("first eigenvalue %.3f\n", result.eigenvalues()[0]);
  for (princomp::Index j = 0; j < result.n_variables(); ++j) {
    std::printf("loadings %6.3f %6.3f\n", result.loadings()(j, 0), result.loadings()(j, 1));
  }
  std::printf("the first row has rank %.0f\n", result.ranking(rows).rank[0]);
}
