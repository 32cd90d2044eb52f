#!/usr/bin/env bash
# fit with formulas, losses, penalties, bounds, clusters and windows; and what predict adds.
source "$(dirname "$0")/common.sh"
macro=$samples/us_macro.csv
cancer=$samples/breast_cancer.csv

# Sxx = 10 and Sxy = 8. A lasso takes itself from Sxy, and a ridge adds itself to Sxx.
printf '%s\n' x,y 1,1 2,3 3,2 4,5 5,4 >line.csv
exits 0 fit line.csv -y y --lasso 3 --ridge 10 --json && json '.coefficients | near(0.25; 1e-7)'
exits 0 fit line.csv -y y --lasso 9 && holds out '1 other is 0' 'relative gap'
exits 0 fit line.csv -y y --upper 0.5 --json && json '[.coefficients, .intercept] | near([0.5, 1.5]; 1e-7)'
exits 0 fit clean.csv -y y --lower side=west=0 --lower -5 --json
json '.coefficients[3] == 0 and .coefficients[1] < 0'
refuses fit clean.csv -y y --lower west=0 -- "no feature 'west'" 'side=west'
exits 0 fit line.csv --formula 'y ~ x - 1' --json && json '.coefficients | near(53 / 55)'
for how in --format=csv --stream; do
  exits 0 fit line.csv --formula 'y ~ x + offset(2 * x)' --json $how
  json '[.coefficients, .training.r_squared] | near([-1.2, 0.64])'
done

# With one 0/1 column, each loss fits the mean or the median of each group.
printf '%s\n' g,t,y a,1,1 a,1,2 a,2,9 b,2,2 b,2,4 b,4,30 >groups.csv
for loss in poisson gamma tweedie:1.5; do
  exits 0 fit groups.csv -y y -x g --loss $loss --inference --json
  json '[.coefficients[0], .intercept | exp] | near([3, 4]; 1e-8)'
done
exits 0 fit groups.csv -y y -x g --loss 'quantile(0.5)' --json && json '[.coefficients, .intercept] | near([2, 2]; 1e-7)'
exits 0 fit groups.csv -y y -x g --loss huber:5 --json && json '[.coefficients, .intercept] | near([1.5, 4]; 1e-4)'
for formula in 'y ~ g + offset(log(t))' 'y ~ I(0 * t) + offset(log(t)) | g'; do
  exits 0 fit groups.csv --formula "$formula" --loss poisson --inference -o rate.json
  printf '%s\n' g,t a,10 b,2 | exits 0 predict rate.json --json && json '.predictions | near([30, 9]; 1e-8)'
  printf '%s\n' g,t a,1 c,2 | refuses predict rate.json -- 'line 3'
done
sed '3s/2$/-2/' groups.csv | refuses fit -y y --loss poisson -- 'line 3' 'at least 0'
refuses fit groups.csv -y y --loss huber -- huber:0.5
refuses fit groups.csv -y y --loss quantile:2 -- 'less than 1'
refuses fit groups.csv -y y --loss quantile --inference -- 'no standard errors'
refuses fit groups.csv -y y --lasso 1 --cluster g -- 'penalty or a bound'
refuses fit groups.csv --formula 'y ~ t | g' --lasso 1 -- 'factor(NAME)'
refuses diagnose groups.csv --formula 'y ~ t | g' -- 'no fixed effects'
refuses fit groups.csv -y y --folds 3 -- '--lasso cv'
refuses fit groups.csv -y y --loss poisson --stream -- 'squared loss'

# f <- lm(log(realcons) ~ log(realdpi) + unemp); vcovCL(f, cluster = ~year, type = "HC1"); predict(f, ...)
consumption=(fit "$macro" --formula 'log(realcons) ~ log(realdpi) + unemp')
exits 0 "${consumption[@]}" --cluster year --json
json '.inference.standard_errors | near([0.005772493298950, 0.001211653309372, 0.050398465942105]; 1e-10)'
exits 0 "${consumption[@]}" --inference -o macro.json
[[ $(grep -n '^Inference\|^Evidence' out | cut -c1-6 | head -1) == 2:Infe ]] || fail 'the answer comes first'
printf '%s\n' id,unemp,realdpi '"a, b",5,5000' 007,9,12000 >new.csv
exits 0 predict macro.json new.csv --interval prediction --keep id --json
json '.kept.id == ["a, b", "007"] and ([.lower, .upper] | near([8.388136527789, 9.260414515682, 8.454291811740, 9.327772037486]; 1e-10))'
exits 0 predict macro.json new.csv --interval confidence --coverage 0.9 --keep id,unemp
holds out 'line,id,unemp,prediction,lower,upper' '2,"a, b",5,8.4212141697' ',8.4189300636' '3,007,9,'
refuses predict macro.json new.csv --probabilities -- 'not a classifier'
jq '.uncertainty.covariance |= .[1:]' macro.json >cut.json && refuses predict cut.json new.csv --interval confidence -- covariance
exits 0 "${consumption[@]}" -o plain.json && refuses predict plain.json new.csv --interval confidence -- --inference

# lm(log(realcons) ~ log(realdpi) + factor(year)), and drop1(lm(infl ~ unemp + factor(quarter)), test = "F")
exits 0 fit "$macro" --formula 'log(realcons) ~ log(realdpi) | year' --json -o years.json && mv out fitted
exits 0 predict years.json "$macro" --json
json '.score.rmse as $rmse | $f[0] | [.coefficients[0], .inference.standard_errors[0], .training.rmse]
      | near([0.83913848890260, 0.03840618285451, $rmse]; 1e-9)' --slurpfile f fitted
exits 0 fit "$macro" --formula 'infl ~ unemp + factor(quarter)' --inference --json
json '.inference.terms.quarter | [.statistic, .p_value] | near([0.17346, 0.91425]; 1e-5)'

# glm(malignant ~ mean_radius + mean_texture, binomial). Of two words, the second is the event.
sed 's/,1$/,yes/; s/,0$/,no/' "$cancer" >words.csv
for file in "$cancer" words.csv; do
  exits 0 fit "$file" -y malignant -x mean_radius,mean_texture --loss logistic --inference --json -o odds.json
  json '.training.confusion.counts == [[334, 23], [39, 173]] and ([.coefficients, .inference.standard_errors[0],
        .training.mean_deviance] | near([1.0571018305243, 0.2181410061043, 0.1014806164758, 0.511640257255]; 1e-7))'
  head -2 "$file" | exits 0 predict odds.json --probabilities --interval confidence --decision-values --json
  json '[.probabilities[0][1], .lower, .upper, 1 / (1 + (-.decision_values[0][0] | exp))]
        | near([0.8072359352864, 0.6186449824984, 0.9153279755920, 0.8072359352864]; 1e-7)'
done
json '.predictions == ["yes"] and .classes == ["no", "yes"]'
printf '%s\n' dose,y 1,0 2,0 3,1 4,1 | exits 3 fit -y y --loss logistic && holds out 'perfectly by dose' --ridge

# Shares are numbers, however many there are and however they are spelt.
awk 'BEGIN { print "x,y"; for (i = -600; i <= 600; ++i) printf "%g,%.12f\n", i / 200, 1 / (1 + exp(-i / 100)) }' >shares.csv
exits 0 fit shares.csv -y y --loss logistic --holdout 0.2 --inference --json
json '.holdout.rows == 240 and ([.coefficients, .intercept] | near([2, 0]; 1e-6))'

# Three classes, whose probabilities at each level are its shares.
printf '%s\n' g,y a,u a,u a,v a,w b,u b,v b,w b,w >three.csv
exits 0 fit three.csv -y y --loss logistic -o three.json --json && json '.coefficients | length == 3'
printf '%s\n' g a b | exits 0 predict three.json --probabilities --json
json '.predictions == ["u", "w"] and (.probabilities | near([0.5, 0.25, 0.25, 0.25, 0.25, 0.5]; 1e-4))'

# A file of format 1, whose boundaries are at 7 and 17.
printf '%s\n' x 0 12 22 | exits 0 predict "$root/tests/io/version1/command_levels.json" --json
json '.predictions == ["3", "8", "10"]'

# A search returns the fit of the penalty that it names.
inflation=(fit "$macro" -y infl -x 'realgdp,cpi,m1,unemp,tbilrate' --standardize --json)
for flag in lasso ridge; do
  exits 0 "${inflation[@]}" --$flag cv --one-se && mv out searched
  exits 0 "${inflation[@]}" --$flag "$(jq .one_standard_error.$flag searched)"
  json '$s[0].one_standard_error[$flag] > $s[0][$flag] and (.coefficients | near($s[0].coefficients; 1e-4))' \
    --slurpfile s searched --arg flag $flag
done
exits 0 "${inflation[@]}" --ridge 1,10,100 --lasso cv --score rmse --time-order
json '.grid.ridge == [100, 10, 1] and .scored_by == "rmse"'

# lm(realcons ~ realdpi, macro[164:203, ])
exits 0 fit "$macro" -y realcons -x realdpi --window 40 --inference --json
json '(.lines | [first, last]) == [41, 204] and ([.coefficients, .intercepts, .standard_errors | last]
      | near([0.9523961838388, -151.9731880903368, 0.02138480116624]; 1e-9))'
exits 0 fit "$macro" -y realcons -x realdpi --window 40 --keep year && holds out 'line,year,realdpi,(intercept)' 204,2009,0.952396
exits 0 fit line.csv -y y --window 1 && holds err 'in 5 windows'
refuses fit line.csv -y y --window 6 -- 'the 5 rows'

for flags in '--loss poisson' '--lasso cv' '--inference' '--stream' '--window 10' '--loss quantile'; do
  # shellcheck disable=SC2086
  exits 3 fit "$macro" -y realcons -x realdpi,cpi --time-limit 0 $flags
done
