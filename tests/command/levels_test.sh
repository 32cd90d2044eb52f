#!/usr/bin/env bash
# Classes and levels: none merges with another, none is lost, and none is known without a fitted row.
source "$(dirname "$0")/common.sh"

# returns FILE LABEL...: the model in model.json gives these labels for the file, three times each.
returns() {
  exits 0 predict model.json "$1"
  [[ $(sed 1d out | cut -d, -f2) == $(for label in "${@:2}"; do printf '%s\n' "$label"{,,}; done) ]] ||
    fail "the labels of $1"
  holds err 'accuracy 100%'
}

exits 0 svm "$tables/big_labels.csv" -y label -o model.json
returns "$tables/big_labels.csv" 9007199254740992 9007199254740993 20000001
exits 0 svm "$tables/big_labels.svm" -o model.json
returns "$tables/big_labels.svm" 9007199254740992 9007199254740993 20000001
exits 0 svm "$tables/padded_labels.csv" -y label -o model.json
returns "$tables/padded_labels.csv" 007 010 1.10
cp model.json out && json '.classes == [1.1, 7, 10]'
printf '%s\n' x,label 0,007 0,7 | exits 0 predict model.json && holds err 'as wrong 1 row' 'accuracy 50%'
refuses svm "$tables/section_labels.csv" -y label -- 'line 4' "'1.10' is the same number as '1.1'" --categorical
exits 0 svm "$tables/section_labels.csv" -y label --categorical label --json
json '.classes == ["1.1", "1.10", "2.1"] and .training.accuracy == 1'

# Other spellings are just numbers.
printf '%s\n' x,y 0,-1 1,-1.0 2,-1.000000000000000000e+00 10,+1 11,1 12,1.00 | exits 0 svm -y y --json
json '.classes == [-1, 1]'
printf '%s\n' 'x;y' '0;0,5' '10;1,5' | exits 0 svm -y y --json && json '.classes == [0.5, 1.5]'
seq 1001 | sed 's/.*/&,&.5/' | refuses svm --header 0 -y 2 -- '--task regression'

# Levels that are numbers are the model's classes, also in a file whose classes are their places.
printf '%s\n' x,q 0,3 1,3 2,3 10,10 11,10 12,10 20,8 21,8 22,8 >grades.csv
exits 0 svm grades.csv -y q --categorical q -o model.json --json && json '.classes == ["3", "8", "10"]'
cp model.json out && json '.classes == [3, 8, 10]'
returns grades.csv 3 10 8
sed 's/,10$/,a/; s/,3$/,b/; s/,8$/,c/' grades.csv | exits 0 svm -y q --categorical q -o places.json
jq 'del(.level_labels) | .table.target.levels = ["10", "3", "8"]' places.json >model.json
returns grades.csv 3 10 8

# A holdout is drawn from each class.
for seed in {0..11}; do
  exits 0 svm "$tables/rare_class.csv" -y k --holdout 0.5 --seed "$seed" --json
  json '.classes == ["a", "b", "c"] and .holdout.rows == 10'
  exits 0 svm "$tables/rare_class2.csv" -y k --holdout 0.5 --seed "$seed" --json
  json '.classes == ["a", "c"] and .holdout.rows == 10'
done
exits 0 svm "$tables/rare_class.csv" -y k --holdout-last 0.1 && holds err 'never predict c'
refuses svm "$tables/rare_class2.csv" -y k --holdout-last 0.1 -- 'needs two classes'

for how in --format=csv --stream; do
  # y = 1000 + 2 x + 100 for c, and 500 for a, which only the last two rows have.
  exits 0 fit "$tables/rare_ref.csv" -y y --holdout-last 0.2 -o model.json --json $how
  json '.features == ["x", "g=c"] and ([.coefficients, .intercept] | near([2, 100, 1000]))
        and .holdout.rows == 2 and .holdout.rmse < 1e-6'
  holds err 'no fitted row has them: a' 'leaves out 2 rows'
  printf '%s\n' x,g 1,a | refuses predict model.json -- "'a' is not among the levels"
  refuses fit "$tables/rare_ref.csv" -y y --holdout-last 0.2 --categorical g=a $how -- 'all held out'

  # Rows of weight 0 are as if absent.
  awk -F, '$3 != 0' "$tables/zero_ref.csv" | exits 0 fit -y y --weights w --json && mv out absent
  exits 0 fit "$tables/zero_ref.csv" -y y --weights w --json $how
  json '.features == ["x", "g=c"] and .warnings == [] and
        ([.coefficients, .intercept] | near($a[0] | [.coefficients, .intercept]))' --slurpfile a absent
done

# A stream and a whole file leave out the same levels, wherever they stand.
awk 'BEGIN { print "x,g,y"; for (i = 1; i <= 9500; ++i) print i % 97 ",g" (i % 500 ? i % 2 : i) "," i % 13 }' >rare.csv
exits 0 fit rare.csv -y y --holdout 0.4 --json && mv out whole && holds err 'no fitted row has them'
exits 0 fit rare.csv -y y --holdout 0.4 --json --stream --memory-limit 500KB
json '.features == $w[0].features and (.holdout.rmse | near($w[0].holdout.rmse; 1e-10))' --slurpfile w whole

# They also hold out the same rows where some are dropped.
sed '2~7s/^[0-9]*//' rare.csv >gaps.csv
dropping=(fit gaps.csv -y y -x x --drop-incomplete --holdout 0.4 --json)
exits 0 "${dropping[@]}" && mv out whole
exits 0 "${dropping[@]}" --stream --memory-limit 200KB
json '.holdout.rmse | near($w[0].holdout.rmse; 1e-10)' --slurpfile w whole

# To diagnose, a target only drops rows, so a late level of it does not matter.
exits 0 diagnose rare.csv -y g --stream --memory-limit 200KB

refuses fit "$tables/zip.csv" -y y -- "line 2, column 'zip'" '--categorical zip' '--numeric zip'
exits 0 fit "$tables/zip.csv" -y y --categorical zip --json && json '.features[0] == "zip=02955"'
exits 0 fit "$tables/zip.csv" -y y --numeric zip -o model.json --json && json '.features == ["zip", "x"]'
exits 0 predict model.json "$tables/zip.csv"
