set title "A logistic lasso on 30 measurements of 569 biopsies"
set xlabel "lasso"
set ylabel "coefficient, per standard deviation"
set logscale x
set xrange [*:*] reverse noextend
plot for [column = 2:31] data."/lasso_path.csv" using 1:column with lines linetype (column % 6 + 1) notitle
