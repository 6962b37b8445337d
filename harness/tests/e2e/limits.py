"""The values in protocol/limits.h, as names of this module and in VALUES. GROUPS has the group of each."""

import re
from pathlib import Path

DEFINITION = r"ROW\(LIMIT_\w+,\s*(\w+),([^,]+),|(MAX_\w+) =([^,]+),|#define (MAX_\w+)(.+)"
TEXT = (Path(__file__).resolve().parents[2] / "protocol/limits.h").read_text()
VALUES, GROUPS = {}, {}

for group, part in enumerate(re.split(r"\n(?=/\* \d\. )", TEXT)):
    for match in re.finditer(DEFINITION, re.sub(r"/\*.*?\*/|U?INT64_C|\\\n", "", part, flags=re.DOTALL)):
        name, value = filter(None, match.groups())
        VALUES[name], GROUPS[name] = eval(value.strip(), {}, VALUES), group
globals().update(VALUES)

# The entry in `unchecked` that each limit of the first group gives. plan/plan.c words that of the time.
SENTENCES = {"MAX_OVERTIME": "The time ran out before any trial had taken all its steps."}
for name, pieces in re.findall(
    r'ROW\(LIMIT_\w+,\s*(\w+),[^,]+,\s*"[^"]*",((?:\s*"[^"]*")+)', TEXT.replace("\\\n", "")
):
    SENTENCES[name] = "".join(re.findall('"([^"]*)"', pieces)).replace("%d", str(VALUES[name]))
