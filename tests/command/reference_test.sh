#!/usr/bin/env bash
# Formulas and fixed effects on real files. The figures are from R and fixest 0.14.2.
source "$(dirname "$0")/common.sh"
[[ -f $data/csv/trade.csv ]] || skip 'PLUMBLINE_DATA_DIR is not set'

# has TERM ESTIMATE ERROR
has() {
  json ".inference | (.names | index(\"$1\")) as \$j
        | (.estimates[\$j] / $2 | near(1; 5e-9)) and (.standard_errors[\$j] / $3 | near(1; 1e-6))"
}

exits 0 fit "$data/csv/wages.csv" --json --standard-errors hc1 \
  --formula 'log(wage) ~ education*ethnicity + experience + I(experience^2) + smsa + region + parttime'
has education 0.07546919805367 0.004297278515

exits 0 fit "$data/csv/motor_claims.csv" --json --inference --loss poisson \
  --formula 'claims ~ age + bonus_malus + coverage + fuel + offset(log(exposure))'
has bonus_malus 0.06252965915362 0.001722233100

trade=(fit "$data/csv/trade.csv" --json --cluster Origin)
exits 0 "${trade[@]}" --formula 'log(Euros) ~ log(dist_km) | Origin + Destination + Product + Year'
has 'log(dist_km)' -2.1698759575348 0.154283438602
exits 0 "${trade[@]}" --formula 'Euros ~ log(dist_km) | Origin + Destination + Product + Year' --loss poisson
has 'log(dist_km)' -1.5278743766661 0.115678161416

exits 0 fit "$data/csv/flights.csv" --json --inference --drop-incomplete \
  --formula 'arr_delay ~ dep_delay + distance | tailnum + dest + month:day'
has dep_delay 0.98903454073255 0.000760420332
has distance -0.01267322099323 0.005594774207
