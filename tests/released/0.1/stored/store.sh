# How Gadfly 0.1 made the other files here. Never run it with a later version.
clerk="--battery clerks:Clerk"
document="policy.md --inputs cases.csv --labels yes,no,unclear"
reader='{"kind": "clerk"}'
other='{"kind": "clerk", "desk": 2}'

gadfly draft $document --reader "$reader" --quorum 1 --anchor "30 days" --out by-line
gadfly draft $document --reader "$reader" --quorum 1 --anchor "no postage" --out by-sentence --grain sentence
frames="by-hand.json by-line by-sentence"
gadfly plan $frames --json > plans.jsonl
gadfly run $frames $clerk --calls auto --config config.toml --out records.jsonl
gadfly report $frames records.jsonl --json > report.jsonl
gadfly portfolio report.jsonl --json > portfolio.json

gadfly run $frames $clerk --calls auto --reader "$other" --quorum 2 --out derived.jsonl
gadfly report $frames derived.jsonl --reader "$other" --quorum 2 --json > derived-report.jsonl
STOP_AT_CALL=8 gadfly run by-hand.json $clerk --calls auto --out stopped.jsonl

gadfly sweep $document $clerk --calls auto --out finished --json > finished.json
STOP_AT_CALL=25 gadfly sweep $document $clerk --calls auto --out stopped-searching
STOP_AT_CALL=125 gadfly sweep $document $clerk --calls auto --out stopped-confirming
gadfly sweep $document $clerk --calls 20 --quorum 1 --grain sentence --out out-of-calls

gadfly run by-line by-sentence $clerk --calls auto --document edited.md --out edited.jsonl
gadfly report by-line by-sentence edited.jsonl --document edited.md --json > edited-report.jsonl
STOP_AT_CALL=8 gadfly run by-line $clerk --calls auto --document edited.md --reader "$other" --out edited-stopped.jsonl
rm -r calls.log */report.html
