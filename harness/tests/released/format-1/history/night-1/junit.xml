<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="1" failures="0" errors="0" skipped="0" time="0.136">
  <testsuite name="gilroy" tests="1" failures="0" errors="0" skipped="0" time="0.136" timestamp="2026-12-26T08:40:15Z">
    <properties><property name="seed" value="1"/></properties>
    <testcase classname="gilroy" name="flaky" file="/srv/project/scenarios/flaky.yaml" time="0.129">
      <system-out>PASS  flaky                       clean           16 trials, 16 steps in 129 ms
</system-out>
    </testcase>
  </testsuite>
</testsuites>
