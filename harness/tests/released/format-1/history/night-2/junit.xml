<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="0.342">
  <testsuite name="gilroy" tests="1" failures="1" errors="0" skipped="0" time="0.342" timestamp="2026-12-26T08:40:15Z">
    <properties><property name="seed" value="2"/></properties>
    <testcase classname="gilroy" name="flaky" file="/srv/project/scenarios/flaky.yaml" time="0.332">
      <failure type="exception" message="KeyError: 'rare'">exception eb30088b: 4 of 16 trials, first after 12 ms
  KeyError: 'rare'
    python     flaky.py:10 in look_up
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 21, in step
               |     look_up()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 10, in look_up
               |     raise KeyError(&quot;rare&quot;)
               | KeyError: 'rare'
    history    new
    replay     gilroy replay history/night-2/findings/eb30088b
  Stack:
    py  /srv/project/scenarios/flaky.py:10 in look_up
    py  /srv/project/scenarios/flaky.py:21 in step
  Last output:
    Traceback (most recent call last):
      File &quot;/srv/project/scenarios/flaky.py&quot;, line 21, in step
        look_up()
      File &quot;/srv/project/scenarios/flaky.py&quot;, line 10, in look_up
        raise KeyError(&quot;rare&quot;)
    KeyError: 'rare'

exception 6ac6f32c: 5 of 16 trials, first after 12 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    history    new
    replay     gilroy replay history/night-2/findings/6ac6f32c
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
      <system-out>FAIL  flaky                       exception       4 of 16 trials, first after 12 ms
  KeyError: 'rare'
    python     flaky.py:10 in look_up
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 21, in step
               |     look_up()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 10, in look_up
               |     raise KeyError(&quot;rare&quot;)
               | KeyError: 'rare'
    history    new
    replay     gilroy replay history/night-2/findings/eb30088b

FAIL  flaky                       exception       5 of 16 trials, first after 12 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    history    new
    replay     gilroy replay history/night-2/findings/6ac6f32c

</system-out>
    </testcase>
  </testsuite>
</testsuites>
