<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="0.289">
  <testsuite name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="0.289" timestamp="2026-12-26T08:40:16Z">
    <properties><property name="seed" value="4"/></properties>
    <testcase classname="gilroy" name="flaky" file="/srv/project/scenarios/flaky.yaml" time="0.280">
      <failure type="exception" message="ValueError: größe &lt;3&gt; &amp; more">exception 6ac6f32c: 7 of 16 trials, first after 13 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    history    seen in earlier runs
    replay     gilroy replay history/night-4/findings/6ac6f32c
  Stack:
    py  /srv/project/scenarios/flaky.py:6 in parse
    py  /srv/project/scenarios/flaky.py:19 in step
  Last output:
    Traceback (most recent call last):
      File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
        parse()
      File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
        raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
    ValueError: größe &lt;3&gt; &amp; more

</failure>
      <system-out>FAIL  flaky                       exception       7 of 16 trials, first after 13 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    history    seen in earlier runs
    replay     gilroy replay history/night-4/findings/6ac6f32c

    gone       eb30088b  KeyError: 'rare'

</system-out>
    </testcase>
  </testsuite>
</testsuites>
