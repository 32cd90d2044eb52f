# crossover.csv is the file that `./run bench crossover` writes, cut to these measures.
set title "Least squares on 20000 rows"
set xlabel "features"
set ylabel "seconds"
set logscale xy
set xrange [45:5500]
set xtics (50, 100, 200, 500, 1000, 2000, 5000)
set format y "%g"
set key top left Left reverse
only(measure) = sprintf("< grep ',20000,%s,' crossover.csv", measure)
plot only("recipe") using 1:4 with linespoints linetype 6 title "the recipe on plain Eigen, with its SVD", \
     only("fit") using 1:4 with linespoints linetype 1 title "a whole Plumbline fit", \
     only("factor") using 1:4 with linespoints linetype 3 title "of which factoring", \
     only("svd") using 1:4 with linespoints linetype 2 title "SVD diagnostics, if asked for"
