set title "Singular values of the US economic series, centred and scaled to unit length"
set xlabel "index"
set ylabel "singular value"
set logscale y
set xtics 1
set offsets 0.5, 0.5
plot data."/spectrum.csv" using ($0 + 1):1 with linespoints notitle
