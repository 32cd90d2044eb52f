#!/usr/bin/env bash
# A file as people save it gives the clean file's fit, or a message that says what to do.
source "$(dirname "$0")/common.sh"

# fits [FLAG...]: standard input gives the formula behind clean.csv.
fits() {
  exits 0 fit -y y --json "$@"
  json '.features == ["size", "age", "side=north", "side=west"] and .training.rows == 7
        and ([.coefficients, .intercept] | near([2, -3, 5, -1.5, 10]))'
}

fits clean.csv
fits <clean.csv
sed '$s/^0,/1e-400,/' clean.csv | fits
tr , ';' <clean.csv | fits
tr , '\t' <clean.csv | fits
tr , ' ' <clean.csv | fits
tr ,. ';,' <clean.csv | fits
tr ,. ';,' <clean.csv | sed 's/1200,5/1.200,5/' | fits
sed 's/1200.5/"1,200.5"/; s/-4/−4/' clean.csv | fits
sed '2,$s/^/$/; s/^$-4/($4.00)/; s/,-2.5,/,-250%,/; s/,\([0-3]\),/,\100%,/' clean.csv | fits
sed '3s/east/ｅａｓｔ/' clean.csv | fits
sed 's/$/\r/' clean.csv | fits
tr '\n' '\r' <clean.csv | fits
head -c -1 clean.csv | fits
{ printf '\xEF\xBB\xBF' && cat clean.csv; } | fits
sed 's/[^,]*/"&"/g' clean.csv | fits
sed 's/,/ , /g' clean.csv | fits
sed 's/$/,,/; 3s/^/\n,,,,,\n/' clean.csv | fits
holds err 'passed over 2 empty'
{ printf 'Sales, by side\n\n' && cat clean.csv; } | fits
holds err 'took line 3 as the header'
sed '1s/$/,remark/; 2,$s/$/,"two\nlines, ""quoted"""/' clean.csv | fits --ignore remark
for gap in ' ' '\t'; do # R's write.table.
  awk -F, -v OFS="$gap" '{ $1 = NR == 1 ? "\"size\"" : "\"" NR - 1 "\"" OFS $1; print }' clean.csv | fits
done

# What is ambiguous names its line, its column and a flag; and that flag settles it.
printf 'x;y\n1.234;1234\n2.500;2500\n' >marks.csv
refuses fit marks.csv -y y -- "line 2, column 'x'" '--decimal comma'
exits 0 fit marks.csv -y y --decimal comma --json && json '.coefficients | near(1)'
exits 0 fit marks.csv -y y --decimal point --json && json '.coefficients | near(1000)'
{ cat clean.csv && echo 'Total,4.5,east,2486'; } >total.csv
refuses fit total.csv -y y -- "line 9, column 'size'" '--skip-lines 9'
fits total.csv --skip-lines 9
sed '1s/^/name,/; 2,$s/^/a,/; $aSumme,1211.25,4.5,east,2486' clean.csv >summe.csv
exits 0 fit summe.csv -y y --ignore name && holds err 'line 9 is the sum' '--skip-lines 9'
printf '1,3\n2,5\n4,9\n' >bare.csv
refuses fit bare.csv -y 2 -- 'line 1' '--header 0'
exits 0 fit bare.csv -y 2 --header 0 --json && json '[.coefficients, .intercept] | near([2, 1])'
for spelling in EAST east.; do
  sed "5s/east/$spelling/" clean.csv >twins.csv
  refuses fit twins.csv -y y -- "line 5, column 'side'" '--categorical side'
  exits 0 fit twins.csv -y y --categorical side && holds err '4 levels'
done
sed '1s/^/day,/; 2,$s|^|01/02/2024,|' clean.csv >dates.csv
refuses fit dates.csv -y y -- "line 2, column 'day'" '--ignore day'
fits dates.csv --ignore day

refuses fit "$tables/euro.csv" -y y -- "line 2, column 'price': '5,50 €'" '--categorical price'
exits 0 fit "$tables/euro.csv" -y y --categorical price --json
json '[.coefficients, .intercept] | near([5, 10, -5, 10.2])'

# Missing values count only in the columns in use.
{ cat clean.csv && printf '%s\n' '1,,east,3' 'NA,1,west,4' '2,-200.0,south,5'; } >gaps.csv
refuses fit gaps.csv -y y -- "line 9, column 'age'" '--drop-incomplete'
fits gaps.csv --missing -200 --drop-incomplete
json '.input == {rows: 10, dropped: 3, missing: {age: 2, size: 1}}'
holds err 'dropped 3 of 10 rows' 'age 2, size 1'
exits 0 fit gaps.csv -y y -x side --json && json '.input.dropped == 0'
sed '3s/2.25/?/' clean.csv | refuses fit -y y -- "line 3, column 'size'" "--missing '?'"
for failed in '?' '#DIV/0!' -inf; do # Not a row of units.
  sed "1a$failed,$failed,east," clean.csv | refuses fit -y y -- "line 2, column 'size'"
done
for codes in -200,-999 -200,0; do refuses fit gaps.csv -y y --missing $codes -- 'Repeat the flag'; done
sed 's/north/NA/' clean.csv >regions.csv
refuses fit regions.csv -y y --categorical side=west -- "line 4, column 'side'" '--level NA'
exits 0 fit regions.csv -y y --level NA -o regions.json
exits 0 predict regions.json regions.csv --json && json '.predictions[2] | near(2410)'
awk 'BEGIN { print "x,y"; for (i = 1; i <= 200; ++i) print i "," (i % 10 ? i / 100 : -999) }' >coded.csv
exits 0 fit coded.csv -y y && holds err 'other values of y' 'add --missing -999'
exits 0 svm coded.csv --task one_class && holds err 'add --missing -999'

# 1.0 is the level 1.
printf '%s\n' c,y 1,3 2,5 1.0,3 2.0,5 | exits 0 fit -y y --categorical c=2.0 --json
json '.features == ["c=1"] and (.coefficients | near(-2))'

# What is broken.
sed '4s/,2410//' clean.csv | refuses fit -y y -- 'line 4 has 3 cells'
sed '4s/north/"north/' clean.csv | refuses fit -y y -- 'line 4, column 3' 'quote'
sed '4s/2410/inf/' clean.csv | refuses fit -y y -- "line 4, column 'y'" 'not a finite number'
sed '1s/age/size/' clean.csv | refuses fit -y y -- 'columns 1 and 2 are both called'
sed '4s/north/n\xF6rth/' clean.csv | refuses fit -y y -- 'line 4 is not UTF-8'
for bytes in '\xED\xA0\x80' '\xF4\x90\x80\x80' '\xC0\xAF'; do # A surrogate, past Unicode, overlong.
  sed "4s/north/n${bytes}rth/" clean.csv | refuses fit -y y -- 'line 4 is not UTF-8'
done
sed '4s/2410/1e400/' clean.csv | refuses fit -y y -- "line 4, column 'y'" 'not a finite number'
head -n 1 clean.csv | refuses fit -y y -- 'no rows'
refuses fit -y y -- 'no rows' </dev/null
refuses fit absent.csv -y y -- 'cannot open absent.csv'
refuses fit clean.csv -y price -- "no column 'price'" 'size, age, side, y'
printf '# remark\n1 1:2\n\n2 1:x\n' | refuses fit -- 'line 4' "'x'"
printf '1 0:2\n2 0:3\n' | refuses fit -- '--zero-based' '--kernel precomputed'
printf '1 1:1e-400\n2 1:1\n' | exits 0 fit --json && json '.coefficients | near(1)'

# The user's text stays text.
sed '1s/size/memory_limit/; 1s/age/"â""\\e"/' clean.csv >names.csv
exits 0 fit names.csv -y y && holds out '  memory_limit '
exits 0 fit names.csv -y y --json && json '.features[1] == "â\"\\e"'
