<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="2" failures="1" errors="0" skipped="0" time="0.517">
  <testsuite name="gilroy" tests="2" failures="1" errors="0" skipped="0" time="0.517" timestamp="2026-12-26T08:40:37Z">
    <properties><property name="seed" value="7"/></properties>
    <testcase classname="gilroy" name="idle" file="/srv/project/scenarios/idle.yaml" time="0.141">
      <system-out>PASS  idle                        clean           2 trials, 4 steps in 141 ms
</system-out>
    </testcase>
    <testcase classname="gilroy" name="flaky" file="/srv/project/scenarios/flaky.yaml" time="0.368">
      <failure type="exception" message="ValueError: größe &lt;3&gt; &amp; more">exception 6ac6f32c: 3 of 8 trials, first after 21 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    replay     gilroy replay interrupted/findings/6ac6f32c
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

exception eb30088b: 1 of 8 trials, first after 12 ms
  KeyError: 'rare'
    python     flaky.py:10 in look_up
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 21, in step
               |     look_up()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 10, in look_up
               |     raise KeyError(&quot;rare&quot;)
               | KeyError: 'rare'
    replay     gilroy replay interrupted/findings/eb30088b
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

</failure>
      <system-out>FAIL  flaky                       exception       3 of 8 trials, first after 21 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    replay     gilroy replay interrupted/findings/6ac6f32c

FAIL  flaky                       exception       1 of 8 trials, first after 12 ms
  KeyError: 'rare'
    python     flaky.py:10 in look_up
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 21, in step
               |     look_up()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 10, in look_up
               |     raise KeyError(&quot;rare&quot;)
               | KeyError: 'rare'
    replay     gilroy replay interrupted/findings/eb30088b

</system-out>
    </testcase>
  </testsuite>
</testsuites>
