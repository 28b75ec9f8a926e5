<?xml version="1.0"?>
<testsuites name="opvet" tests="2" failures="1" errors="1">
  <testsuite name="softmax" tests="2" failures="1" errors="1">
    <properties>
      <property name="verdict" value="fail" />
      <property name="summary" value="1 of 2 outputs differs" />
      <property name="not covered" value="empty inputs" />
      <property name="machine" value="x86_64, 2 cores, avx2" />
    </properties>
    <testcase classname="softmax" name="y [values]">
      <failure type="values" message="2 of 17 elements differ">FAIL y: 2 of 17 elements differ [values]
  worst       [16] 0 for 0.25
              [3] nan for 1
  fails when  n % 16 != 0
  replay      OPVET_CASE=3f9a1c ./test_softmax</failure>
    </testcase>
    <testcase classname="softmax" name="z [weak]">
      <error type="weak" message="zeros would pass">INCONCLUSIVE z: zeros would pass [weak]</error>
    </testcase>
  </testsuite>
</testsuites>
