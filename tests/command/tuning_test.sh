#!/usr/bin/env bash
# svm with searches, probabilities and the nu forms; its export; and the plots.
source "$(dirname "$0")/common.sh"
macro=$samples/us_macro.csv
clouds=("$samples/two_clouds.csv" -y label)

# The published accuracy at C = 1 is 95%.
exits 0 svm "${clouds[@]}" --json && json '.training.confusion | .classes == ["-1", "1"] and
  (.counts | map(add) == [80, 80] and .[0][0] + .[1][1] == 152)'

exits 0 svm "${clouds[@]}" --kernel rbf --tune --folds 3 --probabilities -o tuned.json --plot grid.svg --json && mv out tuned
exits 0 svm "${clouds[@]}" --kernel rbf -C "$(jq .C tuned)" --gamma "$(jq .gamma tuned)" --json
json '.training == $t[0].training and $t[0].score == ($t[0].scores | flatten | max)' --slurpfile t tuned
holds grid.svg 'Cross-validated accuracy' '>gamma<' 'Confusion matrix'
exits 0 predict tuned.json "${clouds[0]}" --probabilities --decision-values --json
json '(.probabilities | map(add) | near([range(160) | 1])) and
      ([.decision_values, .probabilities] | transpose | sort | map(.[1][1]) | . == sort and first < 0.2 and last > 0.8)'
exits 0 svm "${clouds[@]}" -C 0.1,1,10 -o plain.json --json && json '.grid.C == [0.1, 1, 10]'
refuses predict plain.json "${clouds[0]}" --probabilities -- 'svm --probabilities'

# A nu-classifier is the ordinary one at its equivalent C, and a nu-regression at its epsilon.
exits 0 svm "${clouds[@]}" --nu 0.3 --tolerance 1e-8 --json && mv out nu
exits 0 svm "${clouds[@]}" -C "$(jq '.equivalent_C[0]' nu)" --tolerance 1e-8 --json
json '.coefficients | near($n[0].coefficients; 1e-3)' --slurpfile n nu
tube=(svm "$macro" -y infl -x 'tbilrate,unemp' --task regression --tolerance 1e-8 --json)
exits 0 "${tube[@]}" --nu 0.3 && mv out nu
exits 0 "${tube[@]}" --epsilon "$(jq .epsilon nu)" && json '.coefficients | near($n[0].coefficients; 1e-3)' --slurpfile n nu
exits 0 svm "${clouds[@]}" --nu 0.2,0.4,0.6 --json && json '.grid.nu == [0.6, 0.4, 0.2]'
refuses svm "${clouds[@]}" --nu 0.3 -C 2 -- 'takes its place'
exits 3 svm "${clouds[@]}" --tune --time-limit 0

exits 0 svm "${clouds[@]}" --kernel rbf -o ours.json --export-libsvm theirs.model && holds theirs.model 'kernel_type rbf'
exits 0 predict ours.json "${clouds[0]}" --decision-values --json && mv out ours
cut -d, -f1,2 "${clouds[0]}" | exits 0 predict theirs.model --decision-values --json
json '.decision_values | near($o[0].decision_values)' --slurpfile o ours
refuses svm "${clouds[@]}" --kernel rbf --standardize --export-libsvm theirs.model -- 'linear kernel'

printf '%s\n' x,y 0,a 1,a 4,b 5,b 8,c 9,c | exits 0 svm -y y -C 100 -o three.json
printf '%s\n' x 4.5 | exits 0 predict three.json --decision-values
holds out 'prediction,decision(b over a),decision(c over a),decision(c over b)' 2,b,1.3

# Names stay text in a plot.
sed '1s/realdpi/<script>\&x/; 1s/realcons/<\/svg>/' "$macro" >odd.csv
exits 0 fit odd.csv -y '</svg>' -x '<script>&x,cpi' --lasso cv --plot path.svg
holds path.svg '>&lt;script&gt;&amp;x<' 'predicted &lt;/svg&gt;' 'Path of' 'Cross-validation' Residuals
! grep -qi '<script\|nan\|inf' path.svg || fail 'the plot has markup or no number'
exits 0 fit "$macro" -y realcons -x realdpi --window 40 --plot windows.svg && holds windows.svg '>realdpi<'
refuses fit "$macro" -y cpi --plot plot.png -- .svg
refuses fit "$macro" -y cpi --plot a.svg -o ./a.svg -- 'another flag'
refuses fit "$macro" -y cpi --plot no/such.svg -- 'folder that exists'
