set title "Correlations of the US economic series"
unset grid
set size square
set xtics rotate by 45 right scale 0
set ytics scale 0
set autoscale fix
set yrange [*:*] reverse
set cbrange [-1:1]
set palette defined (-1 "#d55e00", 0 "white", 1 "#0072b2")
plot data."/correlations.csv" matrix rowheaders columnheaders with image pixels notitle
