<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="gilroy" tests="16" failures="9" errors="2" skipped="1" time="7.886">
  <testsuite name="gilroy" tests="16" failures="9" errors="2" skipped="1" time="7.886" timestamp="2026-12-26T08:40:16Z">
    <properties><property name="seed" value="7"/></properties>
    <testcase classname="gilroy" name="unlocked" file="/srv/project/scenarios/unlocked.yaml" time="0.099">
      <failure type="gil-violation" message="drops_list frees a Python object without the GIL">gil-violation 10d2e556: 2 of 2 trials, first after under 1 ms
  drops_list frees a Python object without the GIL
    culprit    drops_list   bugs.so, bugs.c:39
    python     unlocked.py:5 in step
    GIL        released by drops_list in bugs.so
    call       _Py_Dealloc, on inference thread 0
    replay     gilroy replay run/findings/10d2e556
  Stack:
    #0  drops_list  (bugs.so, bugs.c:39)
    #1  cfunction_vectorcall_NOARGS  (python3.11)
    #2  PyObject_Vectorcall  (python3.11)
    #3  _PyEval_EvalFrameDefault  (python3.11)
    #4  _PyFunction_Vectorcall  (python3.11)
    #5  start_thread  (libc.so.6)
    #6  __GI___clone3  (libc.so.6)
    py  /srv/project/scenarios/unlocked.py:5 in step

</failure>
      <system-out>FAIL  unlocked                    gil-violation   2 of 2 trials, first after under 1 ms
  drops_list frees a Python object without the GIL
    culprit    drops_list   bugs.so, bugs.c:39
    python     unlocked.py:5 in step
    GIL        released by drops_list in bugs.so
    call       _Py_Dealloc, on inference thread 0
    replay     gilroy replay run/findings/10d2e556

</system-out>
    </testcase>
    <testcase classname="gilroy" name="segfault" file="/srv/project/scenarios/segfault.yaml" time="0.155">
      <system-out>PASS  segfault                    crash           2 of 2 trials, first after under 1 ms
  expected: segmentation fault in writes_to_null
</system-out>
    </testcase>
    <testcase classname="gilroy" name="race" file="/srv/project/scenarios/race.yaml" time="2.193">
      <failure type="crash" message="segmentation fault in writes_elsewhere">crash 60da2bfc: 8 of 8 trials, first after under 1 ms
  segmentation fault in writes_elsewhere
    culprit    writes_elsewhere   bugs.so, bugs.c:99
    python     race.py:6 in step
    signal     SIGSEGV at address 0x20
    thread     inference thread 1
    seen in    writes_elsewhere, writes_to_null
    note       One thread alone did not crash, so this is probably a race.
    replay     gilroy replay run/findings/60da2bfc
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
    #0  __futex_abstimed_wait_common  (libc.so.6)
    #1  pthread_cond_timedwait  (libc.so.6)
    #2  take_gil  (python3.11)
    #3  PyEval_RestoreThread  (python3.11)
    #4  start_thread  (libc.so.6)
    #5  __GI___clone3  (libc.so.6)

</failure>
      <system-out>FAIL  race                        crash           8 of 8 trials, first after under 1 ms
  segmentation fault in writes_elsewhere
    culprit    writes_elsewhere   bugs.so, bugs.c:99
    python     race.py:6 in step
    signal     SIGSEGV at address 0x20
    thread     inference thread 1
    seen in    writes_elsewhere, writes_to_null
    note       One thread alone did not crash, so this is probably a race.
    replay     gilroy replay run/findings/60da2bfc

</system-out>
    </testcase>
    <testcase classname="gilroy" name="inversion" file="/srv/project/scenarios/inversion.yaml" time="0.290">
      <failure type="deadlock" message="inverts_gil holds the GIL and waits for a mutex, while wants_gil_under_lock waits for the GIL">deadlock dd320a40: 2 of 2 trials, first after 44 ms
  inverts_gil holds the GIL and waits for a mutex, while wants_gil_under_lock waits for the GIL
    culprit    inverts_gil   bugs.so, bugs.c:183
    python     inversion.py:5 in step
    cycle      inference thread 0 waits for a mutex, held by worker thread 2
               worker thread 2 waits for the GIL, held by inference thread 0
    replay     gilroy replay run/findings/dd320a40
  Stack:
    #0  __futex_abstimed_wait_common  (libc.so.6)
    #1  __pthread_mutex_clocklock_common  (libc.so.6)
    #2  inverts_gil  (bugs.so, bugs.c:183)
    #3  cfunction_vectorcall_NOARGS  (python3.11)
    #4  PyObject_Vectorcall  (python3.11)
    #5  _PyEval_EvalFrameDefault  (python3.11)
    #6  _PyFunction_Vectorcall  (python3.11)
    #7  start_thread  (libc.so.6)
    #8  __GI___clone3  (libc.so.6)
    py  /srv/project/scenarios/inversion.py:5 in step
  worker thread 2:
    #0  __futex_abstimed_wait_common  (libc.so.6)
    #1  pthread_cond_timedwait  (libc.so.6)
    #2  take_gil  (python3.11)
    #3  PyEval_RestoreThread  (python3.11)
    #4  PyGILState_Ensure  (python3.11)
    #5  wants_gil_under_lock  (bugs.so, bugs.c:131)
    #6  start_thread  (libc.so.6)
    #7  __GI___clone3  (libc.so.6)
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
      <system-out>FAIL  inversion                   deadlock        2 of 2 trials, first after 44 ms
  inverts_gil holds the GIL and waits for a mutex, while wants_gil_under_lock waits for the GIL
    culprit    inverts_gil   bugs.so, bugs.c:183
    python     inversion.py:5 in step
    cycle      inference thread 0 waits for a mutex, held by worker thread 2
               worker thread 2 waits for the GIL, held by inference thread 0
    replay     gilroy replay run/findings/dd320a40

</system-out>
    </testcase>
    <testcase classname="gilroy" name="stuck" file="/srv/project/scenarios/stuck.yaml" time="0.482">
      <failure type="hang" message="step waits and makes no progress">hang 8b428865: 1 of 1 trial, first after 439 ms
  step waits and makes no progress
    python     stuck.py:5 in step
    stalled    310 ms, on inference thread 0, using 0% of a processor
    note       If a step may take this long, set `timeout` in the scenario.
    replay     gilroy replay run/findings/8b428865
  Stack:
    #0  __read  (libc.so.6)
    #1  _Py_read  (python3.11)
    #2  os_read  (python3.11)
    #3  cfunction_vectorcall_FASTCALL  (python3.11)
    #4  PyObject_Vectorcall  (python3.11)
    #5  _PyEval_EvalFrameDefault  (python3.11)
    #6  _PyFunction_Vectorcall  (python3.11)
    #7  start_thread  (libc.so.6)
    #8  __GI___clone3  (libc.so.6)
    py  /srv/project/scenarios/stuck.py:5 in step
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
      <system-out>FAIL  stuck                       hang            1 of 1 trial, first after 439 ms
  step waits and makes no progress
    python     stuck.py:5 in step
    stalled    310 ms, on inference thread 0, using 0% of a processor
    note       If a step may take this long, set `timeout` in the scenario.
    replay     gilroy replay run/findings/8b428865

</system-out>
    </testcase>
    <testcase classname="gilroy" name="careless" file="/srv/project/scenarios/careless.yaml" time="1.133">
      <failure type="oom" message="a failed allocation of 97.7 KiB in trusts_malloc leads to a crash">oom 84d9519c: 1 of 3 trials, first after under 1 ms
  a failed allocation of 97.7 KiB in trusts_malloc leads to a crash
    culprit     trusts_malloc   bugs.so, bugs.c:200
    python      careless.py:6 in step
    allocation  malloc of 97.7 KiB on inference thread 0, failed on purpose
    then        segmentation fault in trusts_malloc, on inference thread 0
    replay      gilroy replay run/findings/84d9519c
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
      <system-out>FAIL  careless                    oom             1 of 3 trials, first after under 1 ms
  a failed allocation of 97.7 KiB in trusts_malloc leads to a crash
    culprit     trusts_malloc   bugs.so, bugs.c:200
    python      careless.py:6 in step
    allocation  malloc of 97.7 KiB on inference thread 0, failed on purpose
    then        segmentation fault in trusts_malloc, on inference thread 0
    replay      gilroy replay run/findings/84d9519c

    minor      1055f984  oom  a failed allocation of 64 bytes in trusts_small_malloc leads to a crash
    sweep      malloc, warm: 3 allocations, 3 of 3 call sites: 2 crash, 1 exception

</system-out>
    </testcase>
    <testcase classname="gilroy" name="dark" file="/srv/project/scenarios/dark.yaml" time="0.836">
      <failure type="mismatch" message="output &quot;image&quot; differs from its golden at size=8">mismatch c4ad2690: 2 of 2 trials, first after under 1 ms
  output &quot;image&quot; differs from its golden at size=8
    python      picture.py:10 in step
    difference  64 of 64 values differ (100%); worst at [0, 0]: expected 20, got 110
    also        &quot;weights&quot;: 1 of 3 values differs, at [1]: expected 0.5, got 90.5 (atol 1e-09, rtol 1e-09)
    attributes  resize.shade (int) is 90, should be 0
    note        It is wrong in a fresh single-threaded process too, so neither threads nor an earlier case is the cause. If the new output is right, keep it with `gilroy golden approve` or `gilroy golden update`.
    replay      gilroy replay run/findings/c4ad2690
  Stack:
    py  /srv/project/scenarios/picture.py:10 in step

</failure>
      <system-out>FAIL  dark                        mismatch        2 of 2 trials, first after under 1 ms
  output &quot;image&quot; differs from its golden at size=8
    python      picture.py:10 in step
    difference  64 of 64 values differ (100%); worst at [0, 0]: expected 20, got 110
    also        &quot;weights&quot;: 1 of 3 values differs, at [1]: expected 0.5, got 90.5 (atol 1e-09, rtol 1e-09)
    attributes  resize.shade (int) is 90, should be 0
    note        It is wrong in a fresh single-threaded process too, so neither threads nor an earlier case is the cause. If the new output is right, keep it with `gilroy golden approve` or `gilroy golden update`.
    replay      gilroy replay run/findings/c4ad2690

</system-out>
    </testcase>
    <testcase classname="gilroy" name="stale" file="/srv/project/scenarios/stale.yaml" time="0.961">
      <failure type="mismatch" message="output &quot;area&quot; differs from a fresh process's at size=3">mismatch 38e991ff: 2 of 2 trials, first after under 1 ms
  output &quot;area&quot; differs from a fresh process's at size=3
    python      stale.py:6 in step
    difference  expected 9, got 4
    order       size=2, then size=3
    note        This case is right in a process of its own, so something that an earlier case left behind has gone stale.
    replay      gilroy replay run/findings/38e991ff
  Stack:
    py  /srv/project/scenarios/stale.py:6 in step

</failure>
      <system-out>FAIL  stale                       mismatch        2 of 2 trials, first after under 1 ms
  output &quot;area&quot; differs from a fresh process's at size=3
    python      stale.py:6 in step
    difference  expected 9, got 4
    order       size=2, then size=3
    note        This case is right in a process of its own, so something that an earlier case left behind has gone stale.
    replay      gilroy replay run/findings/38e991ff

</system-out>
    </testcase>
    <testcase classname="gilroy" name="leaky" file="/srv/project/scenarios/leaky.yaml" time="0.152">
      <system-out>PASS  leaky                       minor only      1 trial, 128 steps in 152 ms
    minor      c404fb81  leak  memory grows by about 1008 bytes with every step
</system-out>
    </testcase>
    <testcase classname="gilroy" name="flaky" file="/srv/project/scenarios/flaky.yaml" time="0.430">
      <system-out>KNOWN flaky                       exception       5 of 16 trials, first after 22 ms
  ValueError: größe &lt;3&gt; &amp; more (6ac6f32c: Only with the größe option.)
KNOWN flaky                       exception       4 of 16 trials, first after 16 ms
  KeyError: 'rare' (eb30088b: Reported upstream.)
</system-out>
    </testcase>
    <testcase classname="gilroy" name="suite" file="/srv/project/scenarios/suite.yaml" time="0.522">
      <failure type="exception" message="AssertionError: assert (1 + 1) == 3">exception 1703fa2b: 1 of 1 trial, first after 451 ms
  AssertionError: assert (1 + 1) == 3
    python     suite.py:2 in test_sum
    test       scenarios/suite.py::test_sum
    output     | def test_sum():
               | &gt;       assert 1 + 1 == 3
               | E       assert (1 + 1) == 3
               |
               | scenarios/suite.py:2: AssertionError
    replay     gilroy replay run/findings/1703fa2b
  Stack:
    py  /srv/project/scenarios/suite.py:2 in test_sum
  Last output:
    def test_sum():
    &gt;       assert 1 + 1 == 3
    E       assert (1 + 1) == 3

    scenarios/suite.py:2: AssertionError

</failure>
      <system-out>FAIL  suite                       exception       1 of 1 trial, first after 451 ms
  AssertionError: assert (1 + 1) == 3
    python     suite.py:2 in test_sum
    test       scenarios/suite.py::test_sum
    output     | def test_sum():
               | &gt;       assert 1 + 1 == 3
               | E       assert (1 + 1) == 3
               |
               | scenarios/suite.py:2: AssertionError
    replay     gilroy replay run/findings/1703fa2b

</system-out>
    </testcase>
    <testcase classname="gilroy" name="picture" file="/srv/project/scenarios/picture.yaml" time="0.125">
      <system-out>PASS  picture                     clean           2 trials, 4 steps in 125 ms
</system-out>
    </testcase>
    <testcase classname="gilroy" name="unmet" file="/srv/project/scenarios/unmet.yaml" time="0.097">
      <failure type="missing" message="expected deadlock or hang, which did not occur">expected deadlock or hang, which did not occur
</failure>
      <system-out>FAIL  unmet                       not found       2 trials, 4 steps in 97 ms
  expected deadlock or hang, which did not occur
</system-out>
    </testcase>
    <testcase classname="gilroy" name="skipped" file="/srv/project/scenarios/skipped.yaml" time="0.054">
      <skipped message="needs the module a_module_that_is_missing, which /srv/project/.venv/bin/python3 does not have">needs the module a_module_that_is_missing, which /srv/project/.venv/bin/python3 does not have
</skipped>
      <system-out>SKIP  skipped                     skipped         needs the module a_module_that_is_missing, which /srv/project/.venv/bin/python3 does not have
</system-out>
    </testcase>
    <testcase classname="gilroy" name="unloadable" file="/srv/project/scenarios/unloadable.yaml" time="0.081">
      <error type="broken" message="ModuleNotFoundError: No module named 'a_module_that_is_missing'">Traceback (most recent call last):
  File &quot;&lt;frozen importlib._bootstrap_external&gt;&quot;, line 940, in exec_module
  File &quot;&lt;frozen importlib._bootstrap&gt;&quot;, line 241, in _call_with_frames_removed
  File &quot;/srv/project/scenarios/unloadable.py&quot;, line 1, in &lt;module&gt;
    import a_module_that_is_missing
ModuleNotFoundError: No module named 'a_module_that_is_missing'
</error>
      <system-out>ERROR unloadable                  broken
  Traceback (most recent call last):
    File &quot;&lt;frozen importlib._bootstrap_external&gt;&quot;, line 940, in exec_module
    File &quot;&lt;frozen importlib._bootstrap&gt;&quot;, line 241, in _call_with_frames_removed
    File &quot;/srv/project/scenarios/unloadable.py&quot;, line 1, in &lt;module&gt;
      import a_module_that_is_missing
  ModuleNotFoundError: No module named 'a_module_that_is_missing'
</system-out>
    </testcase>
    <testcase classname="gilroy" name="no-golden" file="/srv/project/scenarios/no-golden.yaml" time="0.137">
      <error type="broken" message="To record it: gilroy golden update /srv/project/scenarios/no-golden.yaml">no golden for the output &quot;image&quot; (size=8) in /srv/project/absent
To record it: gilroy golden update /srv/project/scenarios/no-golden.yaml
</error>
      <system-out>ERROR no-golden                   broken
  no golden for the output &quot;image&quot; (size=8) in /srv/project/absent
  To record it: gilroy golden update /srv/project/scenarios/no-golden.yaml
</system-out>
    </testcase>
  </testsuite>
</testsuites>
