# time-against-c.csv is the svm_scaling.csv that `./run bench svm_scaling` writes.
solvers = "textbook_smo smo coordinate_descent interior_point"
sets = "two_clouds cod-rna.std"
titles = "'two_clouds, 160 rows' 'cod-rna.std, 59535 rows'"
fits(name, solver) = sprintf("< grep '^%s,.*,%s,' time-against-c.csv", name, solver)
set logscale xy
set format x "%g"
set format y "%g"
set xrange [0.05:2e6]
set xtics ("0.1" 0.1, "10" 10, "1e3" 1e3, "1e5" 1e5)
set xlabel "C"
set ylabel "seconds"
set yrange [1e-5:4]
set multiplot layout 1,2 title "Linear classifier: time against C. A cross marks a fit that ended without converging."
do for [k=1:2] {
  set title word(titles, k)
  if (k == 1) { unset key } else { set key bottom right; unset ylabel }
  plot for [s=1:4] fits(word(sets, k), word(solvers, s)) using 4:6 with linespoints linetype 5 - s pointsize 0.6 title word(solvers, s), \
       for [s=1:4] fits(word(sets, k), word(solvers, s)) using 4:(strcol(9) eq "converged" ? NaN : $6) with points pointtype 2 pointsize 1.2 linecolor "black" notitle
}
unset multiplot
