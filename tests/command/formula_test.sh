#!/usr/bin/env bash
# Formulas beside the flags that they could contradict, and their models on awkward rows.
source "$(dirname "$0")/common.sh"

# The flag cannot give the reference level the column that it would need.
refuses fit clean.csv -f 'y ~ size + side' --no-intercept -- 'write - 1'
exits 0 fit clean.csv -f 'y ~ size + age + side - 1' --json
json '.coefficients | near([2, -3, 10, 15, 8.5]; 1e-10)'
printf '%s\n' x,y 1,2 2,5 | exits 0 fit -f 'y ~ x' --no-intercept --json
json '.coefficients | near(12 / 5)'

printf '%s\n' y,x,c,g,w 1,1,5,a,1 3,2,5,a,2 4,4,5,a,1 2,1,7,b,3 6,2,7,b,1 7,5,7,b,2 >panel.csv
for flag in --no-intercept --verbose --tolerance=0.1; do
  refuses fit panel.csv -f 'y ~ x | g' --loss poisson $flag -- "${flag%=*}:"
done
refuses svm panel.csv -f 'y ~ x' --task one_class -- 'no target'

# Within the groups, x.y is 13 / 3 + 9 and x.x is 14 / 3 + 26 / 3. c is the same within each.
exits 0 fit panel.csv -f 'y ~ x + c | g' --json
json '(.coefficients[0] | near(1)) and .coefficients[1] == null'
printf '%s\n' y,x,g 0,1,a 0,1,b 2,0,a 3,0,b 1,0,a 0,0,b >separated.csv
exits 3 fit separated.csv -f 'y ~ x | g' --loss poisson --json -o separated.json && holds err 'not saved'
json '.coefficients == [null] and .warning_codes == ["separation"]'
json '.status == "no_optimum" and .training == null'
[[ ! -e separated.json ]] || fail 'a model without its infinite slope is saved'
exits 3 fit separated.csv -f 'y ~ x + g' --loss poisson --json && json '.status == "no_optimum"'
# A level without events is no such case: its effect is kept, and its rows get 0.
printf '%s\n' 0,1,1,c,1 0,2,1,c,1 | cat panel.csv - >idle.csv
exits 0 fit idle.csv -f 'y ~ x + c | g' --loss poisson -o idle.json
exits 0 predict idle.json idle.csv --json && json '.predictions[6:] == [0, 0]'
exits 0 fit panel.csv -f 'y ~ x | g' --weights w --weight-kind sampling && holds out 'hc1 standard errors'
sed '$s/b/B/' panel.csv | exits 0 fit -f 'y ~ x | g' && holds err "warning" "line 7" "'B' is nearly 'b'"

# The mean claim is 10 / 4 in a, and 30 / 3 in b.
printf '%s\n' amount,claims,g 4,1,a 0,0,a 6,3,a 0,0,b 20,1,b 10,2,b >claims.csv
exits 0 fit claims.csv -f 'amount / claims ~ g' --weights claims --json -o claims.json
json '[.intercept, .coefficients] | near([2.5, 7.5])'
refuses fit claims.csv -f 'amount / claims ~ g' -- 'line 3' 'amount / claims is not finite'

printf '%s\n' g,id,amount,claims z,1,, $'b,"two\nlines",10,1' y,3,1,1 >new.csv
refuses predict claims.json new.csv -- 'line 2' --drop-unseen
exits 0 predict claims.json new.csv --drop-unseen --json && holds err 'dropped 2 rows'
json '.lines == [3] and (.predictions | near(10)) and .input.unseen == 2'
exits 0 predict claims.json new.csv --drop-unseen --keep id
[[ $(<out) == *$'3,"two\nlines",'* ]] || fail 'the line break is lost'
printf '%s\n' g z | refuses predict claims.json --drop-unseen -- 'no row'
