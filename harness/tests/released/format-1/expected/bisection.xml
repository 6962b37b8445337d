<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="0.391">
  <testsuite name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="0.391" timestamp="2026-12-26T08:40:36Z">
    <properties><property name="seed" value="1"/></properties>
    <testcase classname="gilroy" name="regression" file="/srv/project/scenarios/regression.yaml" time="0.323">
      <failure type="exception" message="ValueError: regression">exception bfcb3f86: 6 of 6 trials, first after 12 ms
  ValueError: regression
    python     regression.py:6 in step
    step       1 of inference thread 0
    output     | Traceback (most recent call last):
               |   File &quot;/srv/project/scenarios/regression.py&quot;, line 6, in step
               |     raise ValueError(&quot;regression&quot;)
               | ValueError: regression
    replay     gilroy replay bisection/findings/bfcb3f86
  Stack:
    py  /srv/project/scenarios/regression.py:6 in step
  Last output:
    Traceback (most recent call last):
      File &quot;/srv/project/scenarios/regression.py&quot;, line 6, in step
        raise ValueError(&quot;regression&quot;)
    ValueError: regression

</failure>
      <system-out>FAIL  regression                  exception       6 of 6 trials, first after 12 ms
  ValueError: regression
    python     regression.py:6 in step
    step       1 of inference thread 0
    output     | Traceback (most recent call last):
               |   File &quot;/srv/project/scenarios/regression.py&quot;, line 6, in step
               |     raise ValueError(&quot;regression&quot;)
               | ValueError: regression
    replay     gilroy replay bisection/findings/bfcb3f86

</system-out>
    </testcase>
  </testsuite>
</testsuites>
