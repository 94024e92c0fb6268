"""colour.py GRAMMAR TOKEN...: prints the scope of the first pattern that takes all of each token, or opens it."""
import json
import re
import sys

with open(sys.argv[1]) as file:
    patterns = json.load(file)["repository"]["code"]["patterns"]
rules = [(re.compile(rule.get("match") or rule["begin"] + ".*"), rule.get("name"))
         for rule in patterns if "include" not in rule]
for token in sys.argv[2:]:
    print(next(scope for pattern, scope in rules if pattern.fullmatch(token)))
