# What Doxygen reads in place of a header: the same code, as a user sees it.

# Specialisations of other libraries' templates.
/^struct (Eigen|nlohmann)::/ { sub(/^struct [^{]*/, "struct detail_specialisation ") }

# The SVM models inherit most of their members, which Doxygen shows only if it sees the base.
FILENAME ~ /svm\/model\/models\.hpp$/ {
  if (/namespace detail::svm/) next
  sub(/detail::svm::SvmModel/, "SvmModel")
}

# Members that are public for the library's own use.
/^  [A-Za-z:]+.*(detail::(Trusted|tables::(SharedEncoding|Origin)|MatrixView view)|in_place_t|SamplingDistribution)/ {
  if (!/^  return/) print "  /// @private"
}

# A dot product would end a summary's first sentence.
/\/\/\// { gsub(/ \. /, " · ") }

# Inner names in public signatures.
{
  sub(/^detail::least_squares::LeastSquaresFit<[^>]*>/, "Fit<LinearModel or MultiLinearModel, LeastSquaresReport>")
  gsub(/detail::io::(Source|Destination)/, "PathOrStream")
  gsub(/detail::analysis::undefined/, "NaN")
  gsub(/detail::([a-z_]+::)*/, /namespace/ ? "&" : "")
  print
}
