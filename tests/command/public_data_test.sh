#!/usr/bin/env bash
# Three files as they are published. The expected figures are from rational arithmetic.
source "$(dirname "$0")/common.sh"
[[ -d $data/csv ]] || skip 'PLUMBLINE_DATA_DIR is not set'

exits 0 fit "$data/csv/winequality-red.csv" -y quality --json
json '.training.rows == 1599 and ([.coefficients[-1], .training.rmse] | near([0.276197699227, 0.645575067069]; 1e-9))'

exits 0 fit "$data/csv/california_housing.csv" -y median_house_value --drop-incomplete --json
json '.input.missing == {total_bedrooms: 207} and .features[-1] == "ocean_proximity=NEAR OCEAN"
      and ([.coefficients[-1], .training.rmse] | near([4278.13432436, 68635.1069308]; 1e-9))'

air=("$data/csv/AirQualityUCI.csv" -y 'CO(GT)' --ignore 'Date,Time,NMHC(GT)')
exits 0 fit "${air[@]}" && holds err 'add --missing -200'
exits 0 fit "${air[@]}" --missing -200 --drop-incomplete --stream --json
json '.training.rows == 6941 and ([.coefficients[-1], .training.rmse] | near([0.00172288401189, 0.431455791271]; 1e-9))'
