<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="6.759">
  <testsuite name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="6.759" timestamp="2026-12-26T08:40:29Z">
    <properties><property name="seed" value="7"/></properties>
    <testcase classname="gilroy" name="stale" time="1.271">
      <failure type="mismatch" message="output &quot;area&quot; differs from a fresh process's at size=3">mismatch 38e991ff: 1 of 1 trial
  output &quot;area&quot; differs from a fresh process's at size=3
    python      stale.py:6 in step
    difference  expected 9, got 4
    id          38e991ff
  Stack:
    py  /srv/project/run/findings/38e991ff/workload/stale.py:6 in step

</failure>
      <system-out>FAIL  stale                       mismatch        1 of 1 trial
  output &quot;area&quot; differs from a fresh process's at size=3
    python      stale.py:6 in step
    difference  expected 9, got 4
    id          38e991ff

</system-out>
    </testcase>
  </testsuite>
</testsuites>
