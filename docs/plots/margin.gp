points = data."/points.csv"
stats data."/line.csv" using (w1 = $1, w2 = $2, bias = $3) nooutput
level(x, f) = (f - bias - w1 * x) / w2

set title "A linear classifier on two clouds, C = 1"
set key autotitle columnheader outside right Left reverse
set size ratio -1
set xlabel "x1"
set ylabel "x2"
set xrange [-5:5]
set yrange [-5:5]
plot points using 1:($3 > 0 ? $2 : NaN) linetype 1 pointsize 0.5 title "label +1", \
     "" using 1:($3 < 0 ? $2 : NaN) linetype 2 pointsize 0.5 title "label -1", \
     "" using 1:($4 > 0 && $4 < 1 ? $2 : NaN) linetype 3 pointtype 4 pointsize 1.3 title "support vector, 0 < α < C", \
     "" using 1:($4 == 1 ? $2 : NaN) linetype 6 linewidth 1 pointsize 1.3 title "support vector, α = C", \
     level(x, 0) linetype -1 linewidth 1.5 title "f(x) = 0", \
     for [f = -1:1:2] level(x, f) linetype -1 linewidth 1 dashtype 2 title f > 0 ? "f(x) = ±1" : ""
