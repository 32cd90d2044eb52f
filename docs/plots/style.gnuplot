# Read before each script. With `noenhanced`, a name such as real_gdp is shown as it is.
data = system("printenv PLOT_DATA")
set terminal svg size 760,460 dynamic noenhanced font "sans-serif,13" background "white"
set encoding utf8
set datafile separator ","
set linetype 1 linecolor rgb "#0072b2" linewidth 2 pointtype 7
set linetype 2 linecolor rgb "#d55e00" linewidth 2 pointtype 5
set linetype 3 linecolor rgb "#009e73" linewidth 2 pointtype 9
set linetype 4 linecolor rgb "#cc79a7" linewidth 2 pointtype 11
set linetype 5 linecolor rgb "#e69f00" linewidth 2 pointtype 13
set linetype 6 linecolor rgb "#555555" linewidth 2 pointtype 6
set grid linetype -1 linewidth 0.5 linecolor rgb "#dddddd"
set tics nomirror
