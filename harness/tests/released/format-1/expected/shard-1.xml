<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="6" failures="3" errors="0" skipped="1" time="2.754">
  <testsuite name="gilroy" tests="6" failures="3" errors="0" skipped="1" time="2.754" timestamp="2026-12-26T08:40:24Z">
    <properties><property name="seed" value="7"/></properties>
    <testcase classname="gilroy" name="flaky" file="/srv/project/scenarios/flaky.yaml" time="0.229">
      <failure type="exception" message="ValueError: größe &lt;3&gt; &amp; more">exception 6ac6f32c: 3 of 8 trials, first after 9 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    replay     gilroy replay shard-1/findings/6ac6f32c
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

exception eb30088b: 2 of 8 trials, first after 11 ms
  KeyError: 'rare'
    python     flaky.py:10 in look_up
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 21, in step
               |     look_up()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 10, in look_up
               |     raise KeyError(&quot;rare&quot;)
               | KeyError: 'rare'
    replay     gilroy replay shard-1/findings/eb30088b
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
      <system-out>FAIL  flaky                       exception       3 of 8 trials, first after 9 ms
  ValueError: größe &lt;3&gt; &amp; more
    python     flaky.py:6 in parse
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 19, in step
               |     parse()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 6, in parse
               |     raise ValueError(&quot;größe &lt;3&gt; &amp; more&quot;)
               | ValueError: größe &lt;3&gt; &amp; more
    replay     gilroy replay shard-1/findings/6ac6f32c

FAIL  flaky                       exception       2 of 8 trials, first after 11 ms
  KeyError: 'rare'
    python     flaky.py:10 in look_up
    step       1 of inference thread 0
    output     |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 21, in step
               |     look_up()
               |   File &quot;/srv/project/scenarios/flaky.py&quot;, line 10, in look_up
               |     raise KeyError(&quot;rare&quot;)
               | KeyError: 'rare'
    replay     gilroy replay shard-1/findings/eb30088b

</system-out>
    </testcase>
    <testcase classname="gilroy" name="race" file="/srv/project/scenarios/race.yaml" time="1.122">
      <failure type="crash" message="segmentation fault in writes_elsewhere">crash 60da2bfc: 4 of 4 trials, first after under 1 ms
  segmentation fault in writes_elsewhere
    culprit    writes_elsewhere   bugs.so, bugs.c:99
    python     race.py:6 in step
    signal     SIGSEGV at address 0x20
    thread     inference thread 1
    seen in    writes_elsewhere, writes_to_null
    note       One thread alone did not crash, so this is probably a race.
    replay     gilroy replay shard-1/findings/60da2bfc
  Stack:
    #0  writes_elsewhere  (bugs.so, bugs.c:99)
    #1  cfunction_vectorcall_NOARGS  (python3.11)
    #2  PyObject_Vectorcall  (python3.11)
    #3  _PyEval_EvalFrameDefault  (python3.11)
    #4  _PyFunction_Vectorcall  (python3.11)
    #5  start_thread  (libc.so.6)
    #6  __GI___clone3  (libc.so.6)
    py  /srv/project/scenarios/race.py:6 in step
  the main thread:
    #0  __futex_abstimed_wait_common  (libc.so.6)
    #1  __pthread_clockjoin_ex  (libc.so.6)
    #2  sys_audit_tstate  (python3.11)
    #3  PySys_Audit  (python3.11)
    #4  Py_RunMain  (python3.11)
    #5  Py_BytesMain  (python3.11)
    #6  __libc_start_call_main  (libc.so.6)
    #7  __libc_start_main  (libc.so.6)
    #8  _start  (python3.11)
  inference thread 0:
    #0  syscall  (libc.so.6)
    #1  start_thread  (libc.so.6)
    #2  __GI___clone3  (libc.so.6)

</failure>
      <system-out>FAIL  race                        crash           4 of 4 trials, first after under 1 ms
  segmentation fault in writes_elsewhere
    culprit    writes_elsewhere   bugs.so, bugs.c:99
    python     race.py:6 in step
    signal     SIGSEGV at address 0x20
    thread     inference thread 1
    seen in    writes_elsewhere, writes_to_null
    note       One thread alone did not crash, so this is probably a race.
    replay     gilroy replay shard-1/findings/60da2bfc

</system-out>
    </testcase>
    <testcase classname="gilroy" name="careless" file="/srv/project/scenarios/careless.yaml" time="0.153">
      <failure type="oom" message="a failed allocation of 97.7 KiB in trusts_malloc leads to a crash">oom 84d9519c: 1 of 2 trials, first after under 1 ms
  a failed allocation of 97.7 KiB in trusts_malloc leads to a crash
    culprit     trusts_malloc   bugs.so, bugs.c:200
    python      careless.py:6 in step
    allocation  malloc of 97.7 KiB on inference thread 0, failed on purpose
    then        segmentation fault in trusts_malloc, on inference thread 0
    replay      gilroy replay shard-1/findings/84d9519c
  Stack:
    #0  checked_malloc  (bugs.so, bugs.c:197)
    #1  trusts_malloc  (bugs.so, bugs.c:200)
    #2  cfunction_vectorcall_NOARGS  (python3.11)
    #3  PyObject_Vectorcall  (python3.11)
    #4  _PyEval_EvalFrameDefault  (python3.11)
    #5  _PyFunction_Vectorcall  (python3.11)
    #6  start_thread  (libc.so.6)
    #7  __GI___clone3  (libc.so.6)
    py  /srv/project/scenarios/careless.py:6 in step
  what followed:
    #0  trusts_malloc  (bugs.so, bugs.c:200)
    #1  cfunction_vectorcall_NOARGS  (python3.11)
    #2  PyObject_Vectorcall  (python3.11)
    #3  _PyEval_EvalFrameDefault  (python3.11)
    #4  _PyFunction_Vectorcall  (python3.11)
    #5  start_thread  (libc.so.6)
    #6  __GI___clone3  (libc.so.6)
    py  /srv/project/scenarios/careless.py:6 in step
  the main thread:
    #0  __futex_abstimed_wait_common  (libc.so.6)
    #1  __pthread_clockjoin_ex  (libc.so.6)
    #2  sys_audit_tstate  (python3.11)
    #3  PySys_Audit  (python3.11)
    #4  Py_RunMain  (python3.11)
    #5  Py_BytesMain  (python3.11)
    #6  __libc_start_call_main  (libc.so.6)
    #7  __libc_start_main  (libc.so.6)
    #8  _start  (python3.11)

</failure>
      <system-out>FAIL  careless                    oom             1 of 2 trials, first after under 1 ms
  a failed allocation of 97.7 KiB in trusts_malloc leads to a crash
    culprit     trusts_malloc   bugs.so, bugs.c:200
    python      careless.py:6 in step
    allocation  malloc of 97.7 KiB on inference thread 0, failed on purpose
    then        segmentation fault in trusts_malloc, on inference thread 0
    replay      gilroy replay shard-1/findings/84d9519c

    minor      1055f984  oom  a failed allocation of 64 bytes in trusts_small_malloc leads to a crash
    sweep      malloc, warm: 3 allocations, 2 of 3 call sites: 2 crash

</system-out>
    </testcase>
    <testcase classname="gilroy" name="segfault" file="/srv/project/scenarios/segfault.yaml" time="1.091">
      <system-out>PASS  segfault                    crash           1 of 1 trial, first after under 1 ms
  expected: segmentation fault in writes_to_null
</system-out>
    </testcase>
    <testcase classname="gilroy" name="unmet" file="/srv/project/scenarios/unmet.yaml" time="0.088">
      <system-out>PASS  unmet                       clean           1 trial, 2 steps in 88 ms
</system-out>
    </testcase>
    <testcase classname="gilroy" name="skipped" file="/srv/project/scenarios/skipped.yaml" time="0.053">
      <skipped message="needs the module a_module_that_is_missing, which /srv/project/.venv/bin/python3 does not have">needs the module a_module_that_is_missing, which /srv/project/.venv/bin/python3 does not have
</skipped>
      <system-out>SKIP  skipped                     skipped         needs the module a_module_that_is_missing, which /srv/project/.venv/bin/python3 does not have
</system-out>
    </testcase>
  </testsuite>
</testsuites>
